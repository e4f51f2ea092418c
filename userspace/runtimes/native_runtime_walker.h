#ifndef CAIRN_USERSPACE_RUNTIMES_NATIVE_RUNTIME_WALKER_H_
#define CAIRN_USERSPACE_RUNTIMES_NATIVE_RUNTIME_WALKER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "userspace/events/runtime_events.h"

namespace cairn {

struct RuntimeThread {
  uint64_t thread_pointer = 0;
  uint64_t stack_pointer = 0;
  // All of the bytes, or false.
  absl::FunctionRef<bool(uint64_t address, void* to, size_t size)> read;
  absl::FunctionRef<bool(uint64_t key)> is_defined;
  absl::FunctionRef<void(const Definition&)> define;
  uint32_t id = 0;
  std::optional<cairn_taught_place> taught;
};

// Runs the walker that BPF runs, over a thread that is not running. The result
// points into `frames`, and has no stack pointers.
RuntimeStack WalkRuntime(const RuntimeThread& thread, uint32_t max_depth,
                         std::vector<cairn_runtime_frame>& frames);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RUNTIMES_NATIVE_RUNTIME_WALKER_H_
