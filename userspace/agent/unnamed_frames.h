#ifndef CAIRN_USERSPACE_AGENT_UNNAMED_FRAMES_H_
#define CAIRN_USERSPACE_AGENT_UNNAMED_FRAMES_H_

#include <cstdint>

#include "userspace/profile/profile.h"
#include "userspace/profile/views/display_names.h"

namespace cairn {

// Makes "libfoo.so+0x1a2b" the function of each frame that has none, for those
// who get a profile without the binaries. `go tool pprof` would otherwise ask
// us for names, and fail.
inline void NameEveryFrame(Profile& profile) {
  for (uint32_t i = 0; i < profile.frames.size(); ++i) {
    Frame& frame = profile.frames.Mutable(FrameId(i));
    if (!frame.names.lines.empty()) continue;
    frame.names.lines = {{profile.functions.Intern(
        {profile.InternString(NameOfUnnamedFrame(profile, frame))})}};
  }
}

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_UNNAMED_FRAMES_H_
