#ifndef CAIRN_USERSPACE_SYMBOLIZE_JIT_JIT_HINTS_H_
#define CAIRN_USERSPACE_SYMBOLIZE_JIT_JIT_HINTS_H_

#include <string>
#include <vector>

#include "userspace/profile/profile.h"

namespace cairn {

// A line of advice for each runtime whose JIT frames are mostly unnamed: the
// flag that would name them. Samples need no times.
std::vector<std::string> JitHints(const Profile& profile);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_JIT_JIT_HINTS_H_
