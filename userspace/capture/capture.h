#ifndef CAIRN_USERSPACE_CAPTURE_CAPTURE_H_
#define CAIRN_USERSPACE_CAPTURE_CAPTURE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/base/errors.h"
#include "userspace/base/unique_fd.h"
#include "userspace/capture/bpf_programs.h"
#include "userspace/capture/cpu_set.h"
#include "userspace/capture/perf_event.h"
#include "userspace/capture/sample_ring.h"
#include "userspace/capture/task_ring.h"
#include "userspace/capture/wait_watcher.h"

namespace cairn {

// The tasks to record: those that pass every part that is set.
struct Target {
  std::vector<uint32_t> pids;  // And their descendants from now on.
  std::string cgroup;          // A cgroup v2 folder, with its subtree.
  std::optional<uint32_t> uid;
  uint32_t launched_pid = 0;  // Our child, left out until it calls exec.
};

struct CaptureOptions {
  Target target;
  std::optional<Sampling> sampling;
  std::optional<CallProbeOptions> calls;
  // Time off the CPU is recorded if this is set. Shorter waits are thinned.
  std::optional<uint64_t> wait_threshold_ns;
  std::optional<CpuSet> cpus;  // To sample on; all by default.
  uint32_t max_depth = 1024;
  bool use_unwind_rules = true;
  bool report_cgroups = false;
  // Wake for each task event, to open a short process's files while it lives.
  // With unwind rules its first sample wakes the reader too, a little later.
  bool wake_for_tasks = true;
  uint64_t ring_size = 0;  // A power of two; by default it follows the rate.
  WarningSink warn;
};

// The kernel's side of a recording: the programs, each CPU's events and the
// rings. Task events flow from Open on, and samples between Start and Stop.
class Capture {
 public:
  static absl::StatusOr<std::unique_ptr<Capture>> Open(CaptureOptions options);

  absl::Status Start();
  void Stop();

  // Also ends a Wait when `fd` turns readable.
  void WakeOn(int fd) { Watch(fd, /*is_task_ring=*/false); }
  void Wait(int64_t timeout_ns);

  SampleRing& samples() { return *samples_; }
  // Appends every task event from before the call, in no order.
  void DrainTaskEvents(std::vector<TaskEvent>& events);
  // Opens events on CPUs that have come online.
  void FollowCpuChanges();

  BpfPrograms& programs() { return *programs_; }
  // Only if the options ask for calls.
  CallProbes& calls() { return *calls_; }
  // Null unless the options ask for waits. The caller starts and stops it.
  WaitWatcher* waits() { return waits_ ? &*waits_ : nullptr; }
  // With the event that is really in use.
  const CaptureOptions& options() const { return options_; }

 private:
  struct Cpu {
    TaskRing tasks;
    UniqueFd sampler;
    uint64_t incarnation;
  };

  explicit Capture(CaptureOptions options) : options_(std::move(options)) {}
  absl::Status LoadPrograms(size_t cpu_count);
  absl::Status OpenCpus(const CpuSet& online);
  absl::Status OpenCpu(int number);
  void Watch(int fd, bool is_task_ring);

  CaptureOptions options_;
  UniqueFd poller_;
  std::unique_ptr<BpfPrograms> programs_;
  std::optional<CallProbes> calls_;
  std::optional<WaitWatcher> waits_;
  std::optional<SampleRing> samples_;
  std::map<int, Cpu> cpus_;
  std::vector<TaskEvent> held_events_;
  int64_t cpus_checked_ns_ = 0;
  bool started_ = false;
  bool woken_by_tasks_ = false;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_CAPTURE_H_
