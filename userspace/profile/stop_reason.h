#ifndef CAIRN_USERSPACE_PROFILE_STOP_REASON_H_
#define CAIRN_USERSPACE_PROFILE_STOP_REASON_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "cairn/stop_reason.h"

namespace cairn {

// A cairn_stop_reason, or one that a later release added.
using StopReason = uint8_t;

// The key in `info --json`, such as "complete" or "depth_limit".
absl::string_view StopReasonName(StopReason reason);

// Whether the user stack is known to lack its outer frames for a reason other
// than the depth limit. Views mark it "[incomplete]".
bool StoppedShort(StopReason reason);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_STOP_REASON_H_
