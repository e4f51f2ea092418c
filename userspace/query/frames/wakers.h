#ifndef CAIRN_USERSPACE_QUERY_FRAMES_WAKERS_H_
#define CAIRN_USERSPACE_QUERY_FRAMES_WAKERS_H_

#include "userspace/profile/profile.h"

namespace cairn {

inline constexpr char kWokenBy[] = "[woken by]";

// Makes each waker a part of its wait's stack, which goes on with kWokenBy, the
// name of the waker's process, perhaps that of its thread, and its frames from
// the root. ChooseFrames comes first, and the result is likewise only for show.
void AppendWakers(Profile& profile, bool with_thread_names);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_FRAMES_WAKERS_H_
