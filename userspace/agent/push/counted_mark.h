#ifndef CAIRN_USERSPACE_AGENT_PUSH_COUNTED_MARK_H_
#define CAIRN_USERSPACE_AGENT_PUSH_COUNTED_MARK_H_

#include "userspace/agent/push/split_profile.h"
#include "userspace/agent/store/profile_folder.h"
#include "userspace/profile/profile.h"

namespace cairn {

// The first release packed many series into a request, and its mark counts the
// requests of a profile that were done. This packs the profile as that release
// did, and adds the samples of those requests to `sent`.
void AddCountedRequests(Profile profile, const PushMark& mark,
                        const PushLimits& limits, SentSamples& sent);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_PUSH_COUNTED_MARK_H_
