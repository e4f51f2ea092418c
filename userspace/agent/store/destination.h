#ifndef CAIRN_USERSPACE_AGENT_STORE_DESTINATION_H_
#define CAIRN_USERSPACE_AGENT_STORE_DESTINATION_H_

#include "userspace/agent/metrics.h"

namespace cairn {

// A kind of server that stored profiles are sent to. Each has its own progress
// and its own metrics. There are only the two constants below, so code tells
// them apart by address.
struct Destination {
  const char* name;  // Of its flag, and in the names of its marks.
  Figure requests;
  Figure dropped_profiles;
  Figure waiting_profiles;
};

inline constexpr Destination kToPyroscope = {"push", Figure::kPushRequests,
                                             Figure::kUnpushedProfiles,
                                             Figure::kWaitingProfiles};
inline constexpr Destination kToOtlp = {"otlp", Figure::kOtlpRequests,
                                        Figure::kOtlpDroppedProfiles,
                                        Figure::kOtlpWaitingProfiles};
inline constexpr const Destination* kDestinations[] = {&kToPyroscope, &kToOtlp};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_STORE_DESTINATION_H_
