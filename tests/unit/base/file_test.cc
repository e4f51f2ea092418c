#include "userspace/base/file.h"

#include <sys/stat.h>

#include <filesystem>

#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "userspace/base/output_file.h"

namespace cairn {
namespace {

using ::testing::HasSubstr;

TEST(File, RefusesAFifoWithoutBlocking) {
  const test::TempDir dir;
  ASSERT_EQ(mkfifo((dir / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(OpenRegularFile(dir / "pipe").status().ToString(),
              HasSubstr("not a regular file"));
}

TEST(File, PathsStayInsideTheirRoot) {
  const test::TempDir dir;
  const std::string outside = dir.Write("name", "outside");
  dir.Write("root/name", "inside");
  std::filesystem::create_symlink("../name", dir / "root/up");
  std::filesystem::create_symlink(outside, dir / "root/absolute");
  ASSERT_OK_AND_ASSIGN(const UniqueFd root, OpenDirectory(dir / "root"));

  ASSERT_OK_AND_ASSIGN(const UniqueFd up, OpenRegularFileIn(root.get(), "/up"));
  EXPECT_EQ(ReadAt(up.get(), 0, 99), "inside");
  EXPECT_FALSE(OpenRegularFileIn(root.get(), "/absolute").ok());
  EXPECT_FALSE(OpenRegularFileIn(root.get(), "/up", LastLink::kRefuse).ok());
}

TEST(OutputFile, AppearsWholeAndPrivateOrNotAtAll) {
  const test::TempDir dir;
  ASSERT_OK(OutputFile::Create(dir / "dropped"));
  EXPECT_TRUE(std::filesystem::is_empty(dir.path()));

  dir.Write("out", "older");
  ASSERT_OK_AND_ASSIGN(const auto file, OutputFile::Create(dir / "out"));
  ASSERT_OK(file->Write("newer"));
  EXPECT_EQ(dir.Read("out"), "older");
  ASSERT_OK(file->Publish(OutputFile::Older::kKeepAsOld));
  EXPECT_EQ(dir.Read("out"), "newer");
  EXPECT_EQ(dir.Read("out.old"), "older");
  EXPECT_EQ(std::filesystem::status(dir / "out").permissions(),
            std::filesystem::perms{0600});
}

TEST(OutputFile, NeverFollowsASymlink) {
  const test::TempDir dir;
  const std::string victim = dir.Write("victim", "kept");
  std::filesystem::create_symlink(victim, dir / "before");
  EXPECT_THAT(OutputFile::Create(dir / "before").status().ToString(),
              HasSubstr("symbolic link"));

  ASSERT_OK_AND_ASSIGN(const auto file, OutputFile::Create(dir / "during"));
  std::filesystem::create_symlink(victim, dir / "during");
  ASSERT_OK(file->Publish());
  ASSERT_OK(file->Write("profile"));
  EXPECT_EQ(dir.Read("victim"), "kept");
}

TEST(OutputFile, SaysWhyAWriteFailed) {
  ASSERT_OK_AND_ASSIGN(const auto file, OutputFile::Create("/dev/full"));
  EXPECT_THAT(file->Write("x").ToString(), HasSubstr("No space left"));
}

}  // namespace
}  // namespace cairn
