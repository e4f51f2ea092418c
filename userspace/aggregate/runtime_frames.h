#ifndef CAIRN_USERSPACE_AGGREGATE_RUNTIME_FRAMES_H_
#define CAIRN_USERSPACE_AGGREGATE_RUNTIME_FRAMES_H_

#include "absl/types/span.h"
#include "userspace/events/frames.h"
#include "userspace/profile/profile.h"

namespace cairn {

// The stack `native` with each of `frames` below the native frame that was
// running it. Those whose native frame the walk did not reach go at the root.
// `frames` is leaf first.
StackId AddRuntimeFrames(StackId native, absl::Span<const RuntimeFrame> frames,
                         Profile& profile);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGGREGATE_RUNTIME_FRAMES_H_
