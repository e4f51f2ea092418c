#ifndef CAIRN_USERSPACE_CAPTURE_TIMER_COVER_H_
#define CAIRN_USERSPACE_CAPTURE_TIMER_COVER_H_

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "userspace/capture/capture_options.h"
#include "userspace/capture/perf/cpu_set.h"

struct cairn_bpf;

namespace cairn {

// Keeps timers off the CPUs on which no target may run, since a timer costs its
// CPU even when BPF drops the sample.
//
// Anyone can change a thread's affinity, at any time. So two hooks in the
// scheduler watch for a target that is put on a CPU without a timer, and wake
// the reader, which then starts them all.
class TimerCover {
 public:
  // The CPUs that need a timer; nothing if that may be all of `online`.
  static std::optional<CpuSet> Choose(const CaptureOptions& options,
                                      const CpuSet& online);
  // `object` has loaded the hooks, and outlives this.
  static absl::StatusOr<TimerCover> Attach(cairn_bpf& object, CpuSet cpus,
                                           const Target& target);

  bool Contains(int cpu) const { return cpus_.contains(cpu); }
  bool WasLeft() const;
  void Detach();

 private:
  TimerCover(cairn_bpf& object, CpuSet cpus)
      : object_(&object), cpus_(std::move(cpus)) {}

  cairn_bpf* object_;
  CpuSet cpus_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_TIMER_COVER_H_
