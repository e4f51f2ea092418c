#ifndef CAIRN_TESTS_SUPPORT_TEMP_CGROUP_H_
#define CAIRN_TESTS_SUPPORT_TEMP_CGROUP_H_

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "tests/support/paths.h"
#include "tests/support/subprocess.h"

namespace cairn::test {

// A fresh cgroup with one below it. Declare it before the processes that join.
class TempCgroup {
 public:
  TempCgroup() {
    const std::string mount = Cgroup2Mount();
    if (mount.empty()) return;
    top_ = mount + "/cairn-test-" + std::to_string(getpid());
    std::filesystem::create_directories(inner());
  }
  TempCgroup(const TempCgroup&) = delete;
  TempCgroup& operator=(const TempCgroup&) = delete;
  ~TempCgroup() {
    if (!exists()) return;
    Remove(top_);
  }

  // False without cgroup v2.
  bool exists() const { return !top_.empty(); }
  const std::string& top() const { return top_; }
  std::string inner() const { return top_ + "/inner"; }

  // Makes a cgroup such as "a.slice/b.service" below the top one.
  std::string Add(const std::string& relative) const {
    std::filesystem::create_directories(top_ + "/" + relative);
    return top_ + "/" + relative;
  }

  void MoveToInner(pid_t pid) const {
    std::ofstream(inner() + "/cgroup.procs") << pid;
  }

 private:
  static void Remove(const std::filesystem::path& cgroup) {
    for (const auto& entry : std::filesystem::directory_iterator(cgroup)) {
      if (entry.is_directory()) Remove(entry);
    }
    Eventually([&] { return rmdir(cgroup.c_str()) == 0; });
  }

  std::string top_;
};

}  // namespace cairn::test

#endif  // CAIRN_TESTS_SUPPORT_TEMP_CGROUP_H_
