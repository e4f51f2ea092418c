#ifndef CAIRN_ARCH_X86_64_V8_EDGES_H_
#define CAIRN_ARCH_X86_64_V8_EDGES_H_

// The edges of V8's frames: where the frame pointer is not yet, or no longer,
// that of the interrupted code. vm->code has the instructions about there. Byte
// patterns are written as little-endian words.

#include "bpf/runtimes/vm_walk.h"

#define V8_FUNCTION_REGISTER 5  // rdi
#define V8_BYTECODE_OFFSET_REGISTER 9
#define V8_BYTECODE_ARRAY_REGISTER 12
#define V8_SAVED_AT_ENTRY 0

// "push rbp; mov rbp, rsp", which has two encodings.
CAIRN_INLINE bool v8_is_prologue(uint32_t code) {
  return code == 0xe5894855 || code == 0xec8b4855;
}

CAIRN_INLINE bool v8_is_return(uint64_t code) { return (code & 0xfe) == 0xc2; }

// Most builtins, and the interpreter's handlers, never have a frame.
CAIRN_INLINE int v8_step_from_builtin_edge(struct cairn_walk* walk,
                                           struct cairn_vm_walk* vm) {
  const uint64_t sp = walk->sp;
  const uint64_t next = cairn_vm_code(vm, 0);
  if (v8_is_prologue(cairn_vm_code(vm, -1))) {
    return cairn_vm_follow_record(walk, vm, sp);
  }
  const uint64_t top = cairn_vm_stack(vm, sp);
  if (!v8_is_prologue(next) && !v8_is_return(next)) {
    if (walk->fp == sp || cairn_vm_range_at(vm, top) == 0) {
      return CAIRN_VM_ORDINARY;
    }
    // A builtin's own frame has a type, and may have an old return address on
    // top. One that is not old follows a call to nearly here.
    const uint64_t call = cairn_vm_peek(vm, top - 8);
    const uint64_t longest_builtin = 32 << 10;
    if (cairn_vm_stack(vm, walk->fp - 8) % 2 == 0 &&
        ((uint8_t)(call >> 24) != 0xe8 ||
         walk->pc - (top + (int32_t)(call >> 32)) >= longest_builtin)) {
      return CAIRN_VM_ORDINARY;
    }
  }
  return cairn_vm_return_to(walk, top, sp + 8, walk->fp);
}

// `function` is set to what most likely is the function.
CAIRN_INLINE int v8_step_from_function_edge(struct cairn_walk* walk,
                                            struct cairn_vm_walk* vm,
                                            uint64_t* function) {
  const uint64_t sp = walk->sp;
  if (v8_is_prologue(cairn_vm_code(vm, -1))) {
    *function = cairn_vm_register(walk, V8_FUNCTION_REGISTER);
    return cairn_vm_follow_record(walk, vm, sp);
  }
  const uint64_t top = cairn_vm_stack(vm, sp);
  if (walk->fp == sp || cairn_vm_range_at(vm, top) == 0) {
    return CAIRN_VM_ORDINARY;
  }
  const uint32_t leave = 0x5de58b48;  // mov rsp, rbp; pop rbp
  if (v8_is_return(cairn_vm_code(vm, 0)) ||
      (uint32_t)cairn_vm_code(vm, -4) == leave ||
      ((uint32_t)cairn_vm_code(vm, -8) == leave &&
       (uint8_t)cairn_vm_code(vm, -4) == 0x48)) {  // And a comparison.
    // The frame is still there, below the stack pointer.
    *function = cairn_vm_stack(vm, sp - 24);
  } else if (cairn_vm_has_code(vm, 0, 64, UINT32_MAX, 0xe5894855) ||
             cairn_vm_has_code(vm, 0, 64, UINT32_MAX, 0xec8b4855)) {
    *function = cairn_vm_register(walk, V8_FUNCTION_REGISTER);
  } else {
    return CAIRN_VM_ORDINARY;
  }
  return cairn_vm_return_to(walk, top, sp + 8, walk->fp);
}

#endif  // CAIRN_ARCH_X86_64_V8_EDGES_H_
