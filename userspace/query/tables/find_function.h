#ifndef CAIRN_USERSPACE_QUERY_TABLES_FIND_FUNCTION_H_
#define CAIRN_USERSPACE_QUERY_TABLES_FIND_FUNCTION_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/profile/views/call_tree.h"
#include "userspace/profile/views/function_table.h"

namespace cairn {

// By name of `tree`: whether it is the function that the user means. `asked` is
// a whole name, one without its parameters, "read (io.py)", or a part that only
// one name has. Names that have nothing in `sums` are passed over.
absl::StatusOr<std::vector<bool>> FindFunction(
    const CallTree& tree, const std::vector<FunctionAmounts>& sums,
    const std::string& asked);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_TABLES_FIND_FUNCTION_H_
