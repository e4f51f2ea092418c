#ifndef CAIRN_USERSPACE_QUERY_TABLES_CHANGES_H_
#define CAIRN_USERSPACE_QUERY_TABLES_CHANGES_H_

#include <cstddef>
#include <string>

#include "userspace/profile/views/comparison.h"

namespace cairn {

// A table of the `top` functions whose shares changed most, real changes first.
std::string FormatChanges(const Comparison& comparison, size_t top);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_TABLES_CHANGES_H_
