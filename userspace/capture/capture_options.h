#ifndef CAIRN_USERSPACE_CAPTURE_CAPTURE_OPTIONS_H_
#define CAIRN_USERSPACE_CAPTURE_CAPTURE_OPTIONS_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "cairn/wait.h"
#include "userspace/base/clock.h"
#include "userspace/base/errors.h"
#include "userspace/capture/calls/call_probes.h"
#include "userspace/capture/perf/cpu_set.h"
#include "userspace/capture/perf/perf_event.h"
#include "userspace/capture/target/target.h"
#include "userspace/profile/profile_info.h"

namespace cairn {

struct CaptureOptions {
  bool samples_tracepoint() const {
    return sampling && sampling->event.is_tracepoint();
  }
  // With a perf event on each.
  bool samples_each_cpu() const { return sampling && !samples_tracepoint(); }
  bool has_uprobes() const { return calls || alloc_interval; }

  Target target;
  std::optional<Sampling> sampling;
  std::optional<CallProbeOptions> calls;
  // Time off the CPU is recorded if this is set. Shorter waits are thinned.
  std::optional<uint64_t> wait_threshold_ns;
  // With these, the waker of each wait is recorded too.
  std::optional<cairn_waker_landmarks> wakers;
  // Allocations are sampled if this is set, on average one in so many bytes.
  std::optional<uint64_t> alloc_interval;
  std::optional<CpuSet> cpus;  // To sample on; all by default.
  uint32_t max_depth = 1024;
  bool use_unwind_rules = true;
  bool walk_runtimes = true;
  bool report_cgroups = false;
  // Wake for each task event, to open a short process's files while it lives.
  // With unwind rules its first sample wakes the reader too, a little later.
  bool wake_for_tasks = true;
  // Learn a known file's missing rules at the next tick, not each at once. That
  // copies more stacks, but wakes the reader far less in a large program.
  bool batches_rules = false;
  // How long samples may wait in the ring buffer. Longer is cheaper.
  int64_t tick_ns = 100 * kNanosPerMilli;
  // Of all ring buffers: a power of two, or 0 for PlanBuffers to choose.
  uint64_t ring_size = 0;
  // The run has no end, so its ring buffer is to be as small as will do.
  bool is_continuous = false;
  WarningSink warn;

  // Sets up a run that has no end, and must cost next to nothing.
  void MakeContinuous();
};

// What a profile is to say of how it was made.
ProfileInfo DescribeCapture(const CaptureOptions& options);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_CAPTURE_OPTIONS_H_
