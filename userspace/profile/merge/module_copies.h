#ifndef CAIRN_USERSPACE_PROFILE_MERGE_MODULE_COPIES_H_
#define CAIRN_USERSPACE_PROFILE_MERGE_MODULE_COPIES_H_

#include <vector>

#include "userspace/profile/profile.h"

namespace cairn {

// For each module, the first that is a copy of the same build, which may be
// itself. A module that may be a copy of either of two different builds counts
// as a copy of neither.
std::vector<ModuleId> FirstCopies(const Profile& profile);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_MERGE_MODULE_COPIES_H_
