#ifndef CAIRN_USERSPACE_QUERY_TABLES_CALLERS_H_
#define CAIRN_USERSPACE_QUERY_TABLES_CALLERS_H_

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/views/view.h"

namespace cairn {

// A tree of the ways that lead to `function`, from at most `top` direct
// callers. A name without its parameters will do, as will a part that only one
// name has.
absl::StatusOr<std::string> FormatCallers(const Profile& profile,
                                          const std::string& function,
                                          size_t top, const View& view);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_TABLES_CALLERS_H_
