#ifndef CAIRN_USERSPACE_PROFILE_VIEWS_FUNCTION_TABLE_H_
#define CAIRN_USERSPACE_PROFILE_VIEWS_FUNCTION_TABLE_H_

#include <cstdint>
#include <vector>

#include "userspace/profile/views/call_tree.h"

namespace cairn {

struct FunctionAmounts {
  uint64_t self = 0;
  uint64_t total = 0;  // A recursive stack counts once.
};

// By name of `tree`, from amounts by node. Processes and markers get nothing.
std::vector<FunctionAmounts> SumByFunction(
    const CallTree& tree, const std::vector<uint64_t>& self_amounts);

enum class Direction { kCallers, kCallees };

// A row of a tree that starts at one function, and leads out or in from there.
struct CallRow {
  uint32_t depth;  // 1 for a direct caller or callee.
  uint32_t name;
  uint64_t amount;
};

// The callers or callees of the outermost calls of the names marked in
// `wanted`, depth first and heaviest first. All direct ones are there, and
// beyond them the ways that have `least_share` of those calls. The first row,
// at depth 0, has the sum of all and no name.
std::vector<CallRow> FollowCalls(const CallTree& tree,
                                 const std::vector<uint64_t>& totals,
                                 const std::vector<bool>& wanted,
                                 Direction direction, double least_share,
                                 uint32_t deepest);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_VIEWS_FUNCTION_TABLE_H_
