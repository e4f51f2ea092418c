#ifndef CAIRN_TESTS_SUPPORT_SUBPROCESS_H_
#define CAIRN_TESTS_SUPPORT_SUBPROCESS_H_

#include <sys/types.h>

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "userspace/base/unique_fd.h"

namespace cairn::test {

using Arguments = std::vector<std::string>;

Arguments operator+(Arguments first, const Arguments& second);

struct Outcome {
  int status = -1;  // 128 + N for signal N.
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// A child in its own process group, without DEBUGINFOD_URLS. The group is
// killed when this goes.
class Subprocess {
 public:
  explicit Subprocess(const Arguments& arguments,
                      const std::string& input = "");
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  pid_t pid() const { return pid_; }
  void Signal(int signal) const;
  // What it has printed so far.
  std::string out() const;
  std::string err() const;
  // False if `text` does not come on either stream in time.
  bool WaitForText(const std::string& text) const;
  Outcome Wait();

 private:
  UniqueFd out_;
  UniqueFd err_;
  pid_t pid_ = -1;
};

Outcome Execute(const Arguments& arguments, const std::string& input = "");
Outcome Shell(const std::string& script);
Outcome Cairn(const Arguments& arguments, const std::string& input = "");

// Polls. False if `condition` does not hold within a generous time.
bool Eventually(const std::function<bool()>& condition);

}  // namespace cairn::test

#endif  // CAIRN_TESTS_SUPPORT_SUBPROCESS_H_
