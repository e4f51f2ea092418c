#ifndef CAIRN_USERSPACE_QUERY_FRAMES_OWN_FRAMES_H_
#define CAIRN_USERSPACE_QUERY_FRAMES_OWN_FRAMES_H_

#include <cstdint>
#include <vector>

#include "userspace/profile/views/call_tree.h"
#include "userspace/profile/views/function_table.h"

namespace cairn {

// Every wait ends in the same few functions of the kernel and the C library,
// and most allocations in the same few of a standard library. So tables count
// them for the program's *own frame*: the last one of the stack that is in
// none of those. A stack that has none falls back on the last of those frames
// that says most. Where a wait goes on to its waker, only the waker counts.
//
// Returns that frame's node, by node.
std::vector<uint32_t> FindOwnFrames(const CallTree& tree);

// SumByFunction, but `in_library`, which is a part of `self`, adds to the self
// amounts of own frames. Totals stay as they are.
std::vector<FunctionAmounts> SumByOwnFrame(
    const CallTree& tree, const std::vector<uint64_t>& self,
    const std::vector<uint64_t>& in_library);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_FRAMES_OWN_FRAMES_H_
