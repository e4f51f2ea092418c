#include "tests/support/paths.h"

#include <mntent.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "gtest/gtest.h"
#include "tests/support/subprocess.h"
#include "userspace/base/file.h"

namespace cairn::test {
namespace {

std::filesystem::path BuildDir() {
  return std::filesystem::read_symlink("/proc/self/exe")
      .parent_path()
      .parent_path();
}

}  // namespace

std::string CairnPath() { return BuildDir() / "cairn"; }

std::string WorkloadPath(const std::string& name) {
  return BuildDir() / "workloads" / name;
}

std::string SourcePath(const std::string& relative) {
  return std::filesystem::path(CAIRN_SOURCE_DIR) / relative;
}

std::string Cgroup2Mount() {
  std::string found;
  FILE* mounts = setmntent("/proc/mounts", "r");
  while (const mntent* mount = getmntent(mounts)) {
    if (absl::string_view(mount->mnt_type) == "cgroup2") found = mount->mnt_dir;
  }
  endmntent(mounts);
  return found;
}

TempDir::TempDir()
    : path_(std::filesystem::temp_directory_path() / "cairn-test-XXXXXX") {
  // Tests write, mount and remove below this path, so none may go on without
  // it.
  if (mkdtemp(path_.data()) == nullptr) {
    perror(path_.c_str());
    abort();
  }
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::Write(const std::string& name,
                           const std::string& bytes) const {
  const std::filesystem::path path = *this / name;
  std::filesystem::create_directories(path.parent_path());
  EXPECT_TRUE(std::ofstream(path, std::ios::binary) << bytes) << path;
  return path;
}

std::string TempDir::Read(const std::string& name) const {
  return ReadFile(*this / name).value_or("");
}

std::string TempDir::Run(const std::string& script) const {
  const Outcome outcome = Execute({"sh", "-ec", "cd \"$0\"\n" + script, path_});
  EXPECT_EQ(outcome.status, 0) << script << "\n" << outcome;
  return outcome.out;
}

}  // namespace cairn::test
