#include "userspace/base/spill_buffer.h"

#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"

namespace cairn {
namespace {

constexpr size_t kMost = SpillBuffer::kMostInMemory;

// Returns how many bytes this process then had in open files under `folder`.
uint64_t WriteAndReadBack(const std::string& folder) {
  setenv("TMPDIR", folder.c_str(), 1);
  const absl::Cleanup restore = [] { unsetenv("TMPDIR"); };
  SpillBuffer buffer;
  std::string all;
  for (char letter = 'a'; all.size() < 3 * kMost; ++letter) {
    const std::string piece(kMost / 3 + 1, letter);
    EXPECT_OK(buffer.Write(piece));
    all += piece;
  }
  EXPECT_EQ(buffer.size(), all.size());
  for (size_t offset = 0; offset < all.size(); offset += kMost / 2) {
    EXPECT_TRUE(buffer.Read(offset, kMost).value() == all.substr(offset, kMost))
        << offset;
  }
  EXPECT_EQ(buffer.Read(all.size(), 1).value(), "");

  uint64_t spilled = 0;
  for (const auto& fd : std::filesystem::directory_iterator("/proc/self/fd")) {
    if (std::filesystem::read_symlink(fd).string().starts_with(folder)) {
      spilled += fd.file_size();
    }
  }
  return spilled;
}

TEST(SpillBuffer, SpillsToAFileWithoutAName) {
  const test::TempDir dir;
  EXPECT_GT(WriteAndReadBack(dir.path()), 2 * kMost);
  EXPECT_TRUE(std::filesystem::is_empty(dir.path()));
}

TEST(SpillBuffer, LosesNothingWithoutAFolderOrWhenItFills) {
  const test::TempDir dir;
  EXPECT_EQ(WriteAndReadBack(dir / "missing"), 0);

  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit small = {kMost, before.rlim_max};
  const auto handler = signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  const uint64_t spilled = WriteAndReadBack(dir.path());
  setrlimit(RLIMIT_FSIZE, &before);
  signal(SIGXFSZ, handler);
  EXPECT_EQ(spilled, kMost);
}

}  // namespace
}  // namespace cairn
