#ifndef CAIRN_USERSPACE_QUERY_FRAMES_OWN_FRAMES_H_
#define CAIRN_USERSPACE_QUERY_FRAMES_OWN_FRAMES_H_

#include <cstdint>
#include <vector>

#include "userspace/profile/views/call_tree.h"
#include "userspace/profile/views/function_table.h"

namespace cairn {

// Every wait ends in the same few functions of the kernel and the C library, so
// tables count it for the program's *own frame*: the last one of its stack that
// is in neither of those, nor in its language's standard library. A stack that
// has none falls back on the last of those frames that says most.
//
// Returns that frame's node, by node.
std::vector<uint32_t> FindOwnFrames(const CallTree& tree);

// SumByFunction, but `waits`, which are a part of `self`, add to the self
// amounts of their own frames. Totals stay as they are.
std::vector<FunctionAmounts> SumWithOwnWaits(
    const CallTree& tree, const std::vector<uint64_t>& self,
    const std::vector<uint64_t>& waits);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_FRAMES_OWN_FRAMES_H_
