#ifndef CAIRN_USERSPACE_QUERY_TABLES_TOP_FUNCTIONS_H_
#define CAIRN_USERSPACE_QUERY_TABLES_TOP_FUNCTIONS_H_

#include <cstddef>
#include <string>

#include "userspace/profile/profile.h"
#include "userspace/profile/views/view.h"

namespace cairn {

enum class FunctionOrder { kBySelf, kByTotal };

// A table of the `top` heaviest functions, with their self and total shares.
std::string FormatTopFunctions(const Profile& profile, size_t top,
                               const View& view = {},
                               FunctionOrder order = FunctionOrder::kBySelf);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_TABLES_TOP_FUNCTIONS_H_
