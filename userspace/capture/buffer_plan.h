#ifndef CAIRN_USERSPACE_CAPTURE_BUFFER_PLAN_H_
#define CAIRN_USERSPACE_CAPTURE_BUFFER_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "userspace/capture/capture_options.h"
#include "userspace/capture/perf/cpu_set.h"

namespace cairn {

// A burst of task events comes from one CPU, however many the host has.
inline constexpr size_t kTaskRingSize = 512 << 10;

// How much of the kernel's memory a recording takes on a host of some size.
struct BufferPlan {
  // The CPUs that write to each ring buffer. Any other CPU writes to the first.
  std::vector<CpuSet> rings;
  uint64_t ring_size = 0;        // Of each, in bytes.
  size_t mapping_pool_size = 0;  // In mappings.
};

// `cpus` are those that are sampled, and not empty.
BufferPlan PlanBuffers(const CaptureOptions& options, const CpuSet& cpus);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_BUFFER_PLAN_H_
