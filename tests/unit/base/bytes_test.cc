#include <random>

#include "tests/support/expectations.h"
#include "userspace/base/byte_reader.h"
#include "userspace/base/byte_writer.h"
#include "userspace/base/text.h"

namespace cairn {
namespace {

TEST(Bytes, Uleb128RoundTrips) {
  std::mt19937_64 random(1);
  for (int shift = 0; shift < 64; ++shift) {
    const uint64_t value = random() >> shift;
    ByteWriter writer;
    writer.Uleb128(value);
    ByteReader reader(writer.bytes());
    EXPECT_EQ(reader.Uleb128(), value);
    EXPECT_TRUE(reader.ok() && reader.empty());
  }
}

TEST(Bytes, Sleb128ExtendsTheSign) {
  ByteReader reader("\x78\x80\x7f\x3f");
  EXPECT_EQ(reader.Sleb128(), -8);
  EXPECT_EQ(reader.Sleb128(), -128);
  EXPECT_EQ(reader.Sleb128(), 63);
}

TEST(Bytes, ReadingPastTheEndFailsForGood) {
  ByteReader reader("abc");
  EXPECT_EQ(reader.Bytes(UINT64_MAX), "");
  reader.Seek(0);
  EXPECT_EQ(reader.U8(), 0);
  EXPECT_FALSE(reader.ok());
}

TEST(Text, BecomesValidAndPrintable) {
  EXPECT_EQ(ToValidUtf8("a\xff\"é\n"), "a\uFFFD\"é\n");
  EXPECT_EQ(ToPrintable("a\x1b[2J\n\xc2\x9b©"), "a [2J  ©");
  EXPECT_EQ(WithCommas(1234567), "1,234,567");
  EXPECT_EQ(WithCommas(123), "123");
}

}  // namespace
}  // namespace cairn
