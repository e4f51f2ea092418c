#ifndef CAIRN_USERSPACE_CAPTURE_KERNEL_FEATURES_H_
#define CAIRN_USERSPACE_CAPTURE_KERNEL_FEATURES_H_

// What the running kernel's BPF can do. Vendors add features to old versions,
// so each is found by loading a tiny program. A probe that is refused for want
// of privileges finds nothing lacking.

#include "absl/status/status.h"

namespace cairn {

// The errors of these three say only what is lacking, such as "this kernel
// lacks bpf_loop (Linux 5.17)".

// Without this, only the basic programs load; see bpf/dialect.h.
absl::Status ProbeFullPrograms();
absl::Status ProbeOffCpu();
absl::Status ProbeTracing();

bool HasTaskPtRegs();

// Before Linux 5.11, BPF's memory counts against RLIMIT_MEMLOCK. This raises
// that limit as far as we may, and fails if one remains that may get in the
// way.
absl::Status MakeRoomForMaps();

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_KERNEL_FEATURES_H_
