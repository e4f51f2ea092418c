#ifndef CAIRN_USERSPACE_RUNTIMES_VM_NATIVE_VM_WALK_H_
#define CAIRN_USERSPACE_RUNTIMES_VM_NATIVE_VM_WALK_H_

// The surroundings in which userspace runs the code that BPF runs for virtual
// machines: to finish a paused walk, and to compute a frame's check anew.

#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "bpf/runtimes/vm_walk.h"
#include "userspace/runtimes/vm/process_memory.h"

namespace cairn {

struct NativeVmWalk : cairn_vm_walk {
  using StackReader = absl::FunctionRef<bool(uint64_t address, uint64_t* word)>;

  ProcessMemory memory;
  std::optional<StackReader> read_stack;  // During a step.
};

}  // namespace cairn

CAIRN_INLINE bool cairn_vm_copy(cairn_vm_walk* vm, void* to, uint64_t size,
                                uint64_t address) {
  return static_cast<cairn::NativeVmWalk*>(vm)->memory.Read(address, to, size);
}

CAIRN_INLINE uint64_t cairn_vm_stack(cairn_vm_walk* vm, uint64_t address) {
  const auto& read = static_cast<cairn::NativeVmWalk*>(vm)->read_stack;
  uint64_t word = 0;
  return read && address % 8 == 0 && (*read)(address, &word) ? word : 0;
}

#endif  // CAIRN_USERSPACE_RUNTIMES_VM_NATIVE_VM_WALK_H_
