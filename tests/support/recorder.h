#ifndef CAIRN_TESTS_SUPPORT_RECORDER_H_
#define CAIRN_TESTS_SUPPORT_RECORDER_H_

#include <cstdint>
#include <nlohmann/json.hpp>
#include <ostream>
#include <string>

#include "tests/support/folded.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"

namespace cairn::test {

// Runs the rest of a command line where it sees no process but its own.
inline const Arguments kOwnPidNamespace = {"unshare", "-pf", "--mount-proc"};

// For the script of a shell that cairn launched. Had cairn died, the shell's
// parent would be some process that is not ours.
inline const std::string kStopRecorder =
    "read -r parent </proc/$PPID/comm && [ \"$parent\" = cairn ] || exit; "
    "kill -STOP $PPID; ";

// `cairn info --json`; null if that fails.
nlohmann::json InfoOf(const std::string& profile);

// One of the counters of that, such as "whole".
inline uint64_t LanguageStacks(const nlohmann::json& info,
                               const std::string& outcome) {
  return info.at("counters").value("language_stacks_" + outcome, 0);
}

struct Recorded {
  Outcome outcome;
  Folded stacks;
  nlohmann::json info;

  // Of each module with this path.
  std::vector<std::string> BuildIdsOf(const std::string& path) const;
  uint64_t Stopped(const std::string& reason) const;
  // Of the samples that have a user stack.
  double CompleteShare() const;
};

std::ostream& operator<<(std::ostream& stream, const Recorded& recorded);

// `cairn record ARGUMENTS` in the background, writing to a file of its own.
class Recorder {
 public:
  // `prefix` is a command that runs cairn, such as kOwnPidNamespace.
  explicit Recorder(const Arguments& arguments, const Arguments& prefix = {});

  std::string path() const { return dir_ / "profile.cairn"; }
  Subprocess& process() { return process_; }

  // Until that many have been flushed; 0 waits for sampling to begin.
  bool WaitForSamples(uint64_t count) const;

  // Both check that it exits with `status`, and that no sample went uncounted.
  Recorded Wait(int status = 0);
  Recorded Interrupt();

 private:
  TempDir dir_;
  Subprocess process_;
};

inline Recorded Record(const Arguments& arguments,
                       const Arguments& prefix = {}) {
  return Recorder(arguments, prefix).Wait();
}

}  // namespace cairn::test

#endif  // CAIRN_TESTS_SUPPORT_RECORDER_H_
