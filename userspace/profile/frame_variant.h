#ifndef CAIRN_USERSPACE_PROFILE_FRAME_VARIANT_H_
#define CAIRN_USERSPACE_PROFILE_FRAME_VARIANT_H_

#include <cstddef>
#include <string>

#include "userspace/profile/profile.h"

namespace cairn {

// Text that differs whenever the lines do: the Frame::variant of a frame whose
// address cannot be trusted to tell it apart. Where the names are long it is
// their digest, so that it stays small.
std::string SpellLines(const Profile& profile, const FrameNames& names);

// How many bytes of names SpellLines has to go through.
size_t SizeOfNames(const Profile& profile, const FrameNames& names);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_FRAME_VARIANT_H_
