#ifndef CAIRN_USERSPACE_PROFILE_MERGE_CANONICAL_H_
#define CAIRN_USERSPACE_PROFILE_MERGE_CANONICAL_H_

#include "userspace/profile/profile.h"

namespace cairn {

// The same profile with only the rows that samples use, in an order that
// follows from their content. Equal profiles then give equal files.
Profile Canonical(const Profile& profile);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_MERGE_CANONICAL_H_
