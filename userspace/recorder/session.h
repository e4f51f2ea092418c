#ifndef CAIRN_USERSPACE_RECORDER_SESSION_H_
#define CAIRN_USERSPACE_RECORDER_SESSION_H_

#include <unistd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/base/unique_fd.h"
#include "userspace/capture/capture.h"
#include "userspace/heap/allocator_finder.h"
#include "userspace/recorder/diagnoser.h"
#include "userspace/recorder/launched_command.h"
#include "userspace/recorder/pipeline.h"

namespace cairn {

struct SessionOptions {
  bool names_target() const {
    return whole_system || !pids.empty() || !process_names.empty() ||
           !cgroup.empty() || !unit.empty() || !container.empty();
  }

  // With a command, the command is the target unless one of these is set.
  bool whole_system = false;
  std::vector<uint32_t> pids;
  std::vector<std::string> process_names;
  std::string cgroup;
  std::string unit;
  std::string container;       // The start of its ID.
  bool with_children = false;  // Of `pids`, those that are running already.
  // The command runs as this user. Any other target is narrowed to their tasks.
  std::optional<User> user;
  std::vector<std::string> command;
  // Where its standard output goes, which may be to keep it out of our data.
  int command_output = STDOUT_FILENO;
  std::optional<int64_t> duration_ns;
  CaptureOptions capture;  // Its target follows from the above.
  PipelineOptions pipeline;
};

// The tasks that the options name, leaving aside a command to launch.
absl::StatusOr<Target> FindTarget(const SessionOptions& options);

// One recording of the running system, from start to end.
//
// It joins a Capture to a Pipeline, launches the command if there is one, and
// decides when the run is over: after the duration, at a signal, or once the
// command or the last followed process has ended. From Open on, SIGINT, SIGTERM
// and SIGHUP are blocked in this thread and those it starts, and end the run.
class Session {
 public:
  // Also raises this process's limit on descriptors.
  static absl::StatusOr<std::unique_ptr<Session>> Open(SessionOptions options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  Capture& capture() { return *capture_; }
  Pipeline& pipeline() { return *pipeline_; }

  // Starts sampling, and then the command.
  absl::Status Start();
  // Works until `until_ns` on the monotonic clock. False once the run is over.
  bool RunUntil(int64_t until_ns);
  // Stops sampling, ends a command that still runs, and frees the pipeline.
  Recording Finish();

  // Why a profile of this run is empty or nearly so, and what to type; see
  // Diagnoser. Call it any time after Start, also after Finish.
  std::optional<Diagnosis> Diagnose(const ProfileInfo& info) const {
    return diagnoser_->Diagnose(info);
  }

  // The command's, if its end was what ended the run; otherwise 0.
  int exit_status() const { return exit_status_; }

 private:
  explicit Session(SessionOptions options) : options_(std::move(options)) {}
  absl::Status OpenTargets();
  absl::Status CatchSignals();
  absl::Status OpenPipeline();
  bool IsOver();
  void EndCommand();

  SessionOptions options_;
  std::optional<LaunchedCommand> command_;
  std::vector<UniqueFd> living_targets_;  // A pidfd for each of options_.pids.
  UniqueFd signals_;
  std::unique_ptr<Capture> capture_;
  std::unique_ptr<Pipeline> pipeline_;
  std::optional<AllocatorFinder> allocators_;
  std::optional<Diagnoser> diagnoser_;
  int64_t deadline_ns_ = INT64_MAX;
  bool command_runs_ = false;
  bool command_got_our_signal_ = false;
  int exit_status_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RECORDER_SESSION_H_
