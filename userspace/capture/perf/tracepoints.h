#ifndef CAIRN_USERSPACE_CAPTURE_PERF_TRACEPOINTS_H_
#define CAIRN_USERSPACE_CAPTURE_PERF_TRACEPOINTS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "userspace/base/unique_fd.h"

namespace cairn {

// `access` is R_OK or W_OK. Where no mount allows it, this makes one that is
// attached nowhere. Nobody else sees that, and it goes with its descriptor.
absl::StatusOr<UniqueFd> OpenTracefs(int access);

// The kernel's number for a tracepoint such as "sched:sched_switch". It needs
// no tracefs to be mounted, and leaves none.
absl::StatusOr<uint64_t> FindTracepoint(absl::string_view name);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_PERF_TRACEPOINTS_H_
