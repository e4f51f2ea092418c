#ifndef CAIRN_USERSPACE_PROFILE_FRAME_VARIANT_H_
#define CAIRN_USERSPACE_PROFILE_FRAME_VARIANT_H_

#include <string>

#include "userspace/profile/profile.h"

namespace cairn {

// Text that differs whenever the lines do: the Frame::variant of a frame whose
// address cannot be trusted to tell it apart.
std::string SpellLines(const Profile& profile, const FrameNames& names);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_FRAME_VARIANT_H_
