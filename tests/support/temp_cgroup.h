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
    Eventually([&] { return rmdir(inner().c_str()) == 0; });
    rmdir(top_.c_str());
  }

  // False without cgroup v2.
  bool exists() const { return !top_.empty(); }
  const std::string& top() const { return top_; }
  std::string inner() const { return top_ + "/inner"; }

  void MoveToInner(pid_t pid) const {
    std::ofstream(inner() + "/cgroup.procs") << pid;
  }

 private:
  std::string top_;
};

}  // namespace cairn::test

#endif  // CAIRN_TESTS_SUPPORT_TEMP_CGROUP_H_
