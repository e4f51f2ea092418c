#include "userspace/elf/inflater.h"

#include <random>

#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "userspace/base/file.h"

namespace cairn::test {
namespace {

TEST(Inflater, ReadsInAnyOrderWithoutStartingOver) {
  std::mt19937 random(1);
  std::string plain(6 << 20, '\0');
  for (char& byte : plain) byte = static_cast<char>('a' + random() % 4);
  uLongf size = compressBound(plain.size());
  std::string packed(size, '\0');
  ASSERT_EQ(
      compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                reinterpret_cast<const Bytef*>(plain.data()), plain.size(), 1),
      Z_OK);
  const TempDir dir;
  const UniqueFd file = *OpenRegularFile(dir.Write("file", "head" + packed));
  Inflater inflater(Inflater::Format::kZlib, file.get(), FileOffset(4), size,
                    plain.size());

  std::string part(50'000, '\0');
  ASSERT_TRUE(inflater.Read(plain.size() - part.size(), absl::MakeSpan(part)));
  for (int i = 0; i < 40; ++i) {
    const uint64_t position = random() % (plain.size() - part.size());
    const uint64_t decoded = inflater.decoded_bytes();
    ASSERT_TRUE(inflater.Read(position, absl::MakeSpan(part)));
    ASSERT_TRUE(part == plain.substr(position, part.size())) << position;
    EXPECT_LT(inflater.decoded_bytes() - decoded, plain.size() / 10);
  }
  EXPECT_FALSE(inflater.Read(plain.size() - 1, absl::MakeSpan(part)));
}

}  // namespace
}  // namespace cairn::test
