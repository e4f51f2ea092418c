#ifndef CAIRN_TESTS_SUPPORT_PATHS_H_
#define CAIRN_TESTS_SUPPORT_PATHS_H_

#include <string>

namespace cairn::test {

// Built files are found beside the test program, so a build folder can move
// into a guest. The sources do not go with it.
std::string CairnPath();
std::string WorkloadPath(const std::string& name);
std::string SourcePath(const std::string& relative);

// Empty if there is none.
std::string Cgroup2Mount();

// A fresh folder that is removed with all that is in it.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const {
    return path_ + "/" + name;
  }
  // Returns the file's path.
  std::string Write(const std::string& name, const std::string& bytes) const;
  // Empty if there is no such file.
  std::string Read(const std::string& name) const;
  // Runs a shell script here, which must succeed. Returns what it printed.
  std::string Run(const std::string& script) const;

 private:
  std::string path_;
};

}  // namespace cairn::test

#endif  // CAIRN_TESTS_SUPPORT_PATHS_H_
