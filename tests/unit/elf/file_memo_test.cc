#include "userspace/elf/file_memo.h"

#include <fcntl.h>

#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"
#include "userspace/base/file.h"

namespace cairn::test {
namespace {

TEST(FileMemo, ComputesAgainOnlyForAFileThatChanged) {
  const TempDir dir;
  std::string bytes(1 << 20, 'a');
  const std::string path = dir.Write("file", bytes);
  FileMemo<char> memo;
  int computed = 0;
  const auto middle_byte = [&] {
    const UniqueFd file = *OpenRegularFile(path);
    EXPECT_TRUE(
        Eventually([&] { return KeyOfContent(file.get()).has_value(); }));
    return memo.Get(file.get(), [&] {
      ++computed;
      return ReadAt(file.get(), bytes.size() / 2, 1)[0];
    });
  };
  EXPECT_EQ(middle_byte(), 'a');
  EXPECT_EQ(middle_byte(), 'a');
  EXPECT_EQ(computed, 1);

  // The inode, the size, the time of modification and both ends stay.
  struct stat before{};
  ASSERT_EQ(stat(path.c_str(), &before), 0);
  bytes[bytes.size() / 2] = 'b';
  ASSERT_OK(WriteAll(UniqueFd(open(path.c_str(), O_WRONLY)).get(), bytes));
  const timespec times[] = {before.st_atim, before.st_mtim};
  ASSERT_EQ(utimensat(AT_FDCWD, path.c_str(), times, 0), 0);
  EXPECT_EQ(middle_byte(), 'b');
}

}  // namespace
}  // namespace cairn::test
