#ifndef CAIRN_ARCH_ARM64_V8_EDGES_H_
#define CAIRN_ARCH_ARM64_V8_EDGES_H_

// The edges of V8's frames: where the frame pointer is not yet, or no longer,
// that of the interrupted code. vm->code has the instructions about there.

#include "bpf/runtimes/vm_walk.h"

#define V8_FUNCTION_REGISTER 1
#define V8_BYTECODE_OFFSET_REGISTER 19
#define V8_BYTECODE_ARRAY_REGISTER 20
// Bytes of registers that the way in from native code saves above its record.
#define V8_SAVED_AT_ENTRY 144

#define V8_PUSH_RECORD 0xa9bf7bfd  // stp x29, x30, [sp, #-16]!
#define V8_POP_RECORD 0xa8c17bfd   // ldp x29, x30, [sp], #16
#define V8_RET 0xd65f03c0

CAIRN_INLINE int v8_return_by_link(struct cairn_walk* walk) {
  return cairn_vm_return_to(walk, cairn_vm_register(walk, CAIRN_ARCH_LINK),
                            walk->sp, walk->fp);
}

// Most builtins, and the interpreter's handlers, never have a frame. In one
// that has, the link register is as it was saved, or is left from a call that
// the builtin itself made.
CAIRN_INLINE int v8_step_from_builtin_edge(struct cairn_walk* walk,
                                           struct cairn_vm_walk* vm) {
  if ((uint32_t)cairn_vm_code(vm, -4) == V8_PUSH_RECORD) {
    return cairn_vm_follow_record(walk, vm, walk->sp);
  }
  const uint32_t next = cairn_vm_code(vm, 0);
  const uint64_t link = cairn_vm_register(walk, CAIRN_ARCH_LINK);
  const uint64_t nearby = 4096;
  const bool is_frameless =
      next == V8_PUSH_RECORD || next == V8_RET ||
      (link != cairn_vm_stack(vm, walk->fp + 8) &&
       link - walk->pc + nearby >= 2 * nearby &&
       cairn_vm_range_at(vm, link & ~walk->signature_mask) != 0);
  return is_frameless ? v8_return_by_link(walk) : CAIRN_VM_ORDINARY;
}

// `function` is set to what most likely is the function.
CAIRN_INLINE int v8_step_from_function_edge(struct cairn_walk* walk,
                                            struct cairn_vm_walk* vm,
                                            uint64_t* function) {
  if ((uint32_t)cairn_vm_code(vm, -4) == V8_PUSH_RECORD) {
    *function = cairn_vm_register(walk, V8_FUNCTION_REGISTER);
    return cairn_vm_follow_record(walk, vm, walk->sp);
  }
  if (cairn_vm_has_code(vm, 0, 64, UINT32_MAX, V8_PUSH_RECORD)) {
    *function = cairn_vm_register(walk, V8_FUNCTION_REGISTER);
    return v8_return_by_link(walk);
  }
  // The arguments are dropped after the frame, so its place is not known.
  const int popped_at =
      cairn_vm_find_code(vm, -CAIRN_CODE_BEFORE, 0, UINT32_MAX, V8_POP_RECORD);
  return popped_at != CAIRN_NOT_IN_CODE &&
                 !cairn_vm_has_code(vm, popped_at, 0, UINT32_MAX, V8_RET)
             ? v8_return_by_link(walk)
             : CAIRN_VM_ORDINARY;
}

#endif  // CAIRN_ARCH_ARM64_V8_EDGES_H_
