#ifndef CAIRN_USERSPACE_PROFILE_VIEWS_UNNAMED_CODE_H_
#define CAIRN_USERSPACE_PROFILE_VIEWS_UNNAMED_CODE_H_

#include <string>
#include <vector>

#include "userspace/profile/profile.h"

namespace cairn {

// Makes the unnamed code of two profiles fit to be compared by name. An offset
// means the same in both only if both have the module's build. Otherwise all of
// that module's unnamed code becomes one function, "app [all offsets]".
// Returns the names of those modules, heaviest first.
std::vector<std::string> AlignUnnamedCode(Profile& before, Profile& after);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_VIEWS_UNNAMED_CODE_H_
