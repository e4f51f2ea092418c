#ifndef CAIRN_USERSPACE_PROFILE_WHOLE_COUNTS_H_
#define CAIRN_USERSPACE_PROFILE_WHOLE_COUNTS_H_

#include <cstdint>

#include "userspace/profile/profile.h"

namespace cairn {

bool HasFractions(const Profile& profile);

// Turns counts such as 7.5 into whole ones, for the formats that have no
// others. If rounding alone would change the shares, all counts are first
// multiplied by a power of ten. Returns that factor.
uint64_t MakeCountsWhole(Profile& profile);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_WHOLE_COUNTS_H_
