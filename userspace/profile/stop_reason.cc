#include "userspace/profile/stop_reason.h"

#include <iterator>

namespace cairn {

absl::string_view StopReasonName(StopReason reason) {
  static constexpr absl::string_view kNames[] = {
      "unknown",          "complete",         "no_user_stack",
      "end_of_chain",     "depth_limit",      "bad_frame",
      "unreadable_stack", "unmapped_address", "ambiguous_frame",
      "unsupported_rule", "rule_not_loaded",  "copy_too_short",
      "stale_rule",       "mappings_lost",    "file_unavailable"};
  static_assert(std::size(kNames) == CAIRN_STOP_REASON_COUNT);
  return reason < std::size(kNames) ? kNames[reason] : "other";
}

bool StoppedShort(StopReason reason) { return reason > CAIRN_STOP_DEPTH_LIMIT; }

}  // namespace cairn
