#ifndef CAIRN_USERSPACE_RECORDER_LAUNCHED_COMMAND_H_
#define CAIRN_USERSPACE_RECORDER_LAUNCHED_COMMAND_H_

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/base/unique_fd.h"
#include "userspace/recorder/user.h"

namespace cairn {

// The command that cairn was asked to run. Prepare forks a child, which blocks
// on a socket before its exec, so that it can be recorded from its first
// instruction. Release lets it go on, and hears through the same socket if the
// exec fails. A child that is never released exits without running anything.
// The exit status is kept, since a child can be reaped only once.
class LaunchedCommand {
 public:
  // Its input, output and errors are all /dev/null.
  static constexpr int kNoStreams = -1;

  // Call it before changing signals or limits, which the command inherits.
  // `output` becomes its standard output, unless it is kNoStreams.
  static absl::StatusOr<LaunchedCommand> Prepare(
      const std::vector<std::string>& words, const std::optional<User>& user,
      int output);

  pid_t pid() const { return pid_; }

  // Returns once the exec has succeeded or failed.
  absl::Status Release();

  // As a shell would give it, once the command has ended.
  std::optional<int> ExitStatus();

 private:
  LaunchedCommand(std::string name, pid_t pid, UniqueFd channel)
      : name_(std::move(name)), pid_(pid), channel_(std::move(channel)) {}

  std::string name_;
  pid_t pid_;
  UniqueFd channel_;
  std::optional<int> exit_status_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RECORDER_LAUNCHED_COMMAND_H_
