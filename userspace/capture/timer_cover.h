#ifndef CAIRN_USERSPACE_CAPTURE_TIMER_COVER_H_
#define CAIRN_USERSPACE_CAPTURE_TIMER_COVER_H_

#include <memory>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "userspace/base/unique_fd.h"
#include "userspace/capture/capture_options.h"
#include "userspace/capture/perf/cpu_set.h"

struct cairn_bpf;

namespace cairn {

// Keeps timers off the CPUs on which no target may run, since a timer costs its
// CPU even when BPF drops the sample.
//
// Anyone can change a thread's affinity, at any time. So two hooks in the
// scheduler watch for a target that is put on a CPU without a timer. They wake
// a thread of this class, which starts them all and ends. The reader could not
// do it: it may be busy for long, and nothing counts the samples never taken.
class TimerCover {
 public:
  // The CPUs that need a timer; nothing if that may be all of `online`.
  static std::optional<CpuSet> Choose(const CaptureOptions& options,
                                      const CpuSet& online);
  // `object` has loaded the hooks, and outlives this. `spare_timers` are the
  // disabled events of the CPUs outside `cpus`.
  static absl::StatusOr<std::unique_ptr<TimerCover>> Watch(
      cairn_bpf& object, const CpuSet& cpus, const Sampling& sampling,
      absl::FunctionRef<bool(uint32_t pid)> is_target,
      std::vector<UniqueFd> spare_timers);
  TimerCover(const TimerCover&) = delete;
  TimerCover& operator=(const TimerCover&) = delete;
  // No timer is started after this.
  ~TimerCover();

 private:
  TimerCover() = default;

  UniqueFd stop_;
  std::thread watcher_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_TIMER_COVER_H_
