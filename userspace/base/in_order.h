#ifndef CAIRN_USERSPACE_BASE_IN_ORDER_H_
#define CAIRN_USERSPACE_BASE_IN_ORDER_H_

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace cairn {

// How many CPUs this process may run on.
size_t UsableCpus();

// For each item from 0 up to `count`, calls `prepare` and then `use`, until a
// `use` fails. `use` runs on the calling thread and in order. `prepare` runs on
// up to `threads` threads, the calling one among them, and at most
// kItemsAheadPerThread * `threads` items are prepared and not yet used. What
// `prepare` throws comes out here, in its item's turn.
inline constexpr size_t kItemsAheadPerThread = 4;
absl::Status PrepareAndUseInOrder(size_t count, size_t threads,
                                  absl::FunctionRef<void(size_t)> prepare,
                                  absl::FunctionRef<absl::Status(size_t)> use);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_IN_ORDER_H_
