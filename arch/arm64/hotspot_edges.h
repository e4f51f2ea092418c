#ifndef CAIRN_ARCH_ARM64_HOTSPOT_EDGES_H_
#define CAIRN_ARCH_ARM64_HOTSPOT_EDGES_H_

// The edges of HotSpot's frames: where one is half built or half taken down,
// and so neither the frame pointer nor the frame's size leads to the caller.

#include "bpf/runtimes/hotspot/code_heap.h"

#define HOTSPOT_SAVED_BYTECODE 72  // Below the frame pointer.
#define HOTSPOT_BYTECODE_REGISTER 22
#define HOTSPOT_METHOD_REGISTER 12
#define HOTSPOT_LARGEST_STUB_FRAME 4096
// An interpreted caller has room for all its operands, and its callee's frame
// takes over what of that is not in use.
#define HOTSPOT_MOST_TAKEN_OVER (1 << 19)

// Instructions, and the bits of them that are fixed.
#define HOTSPOT_PUSH_RECORD 0xa9bf7bfd  // stp x29, x30, [sp, #-16]!
#define HOTSPOT_POP_RECORD 0xa8c17bfd   // ldp x29, x30, [sp], #16
#define HOTSPOT_LOAD_RECORD 0xa9407bfd  // ldp x29, x30, [sp, #N]
#define HOTSPOT_PAIR_MASK 0xffc07fff
#define HOTSPOT_ADD_SP 0x910003ff
#define HOTSPOT_SUB_SP 0xd10003ff
#define HOTSPOT_IMMEDIATE_MASK 0xff8003ff
#define HOTSPOT_RET 0xd65f03c0

// Before a call of native code, C2 pushes a pair with the return address.
CAIRN_INLINE uint64_t hotspot_own_sp(const struct cairn_walk* walk,
                                     struct cairn_vm_walk* vm) {
  const bool has_pair = cairn_vm_stack(vm, walk->sp + 8) == walk->pc &&
                        cairn_vm_stack(vm, walk->sp) == 0 &&
                        vm->blob.frame_size > 16;
  return has_pair ? walk->sp + 16 : walk->sp;
}

CAIRN_INLINE int hotspot_return_by_link(struct cairn_walk* walk, uint64_t sp) {
  return cairn_vm_return_to(walk, cairn_vm_register(walk, CAIRN_ARCH_LINK), sp,
                            walk->fp);
}

// A method's own frame has the method that a register has. Otherwise one is
// being entered or left. An interpreted caller is then found by the frame
// pointer all the same, but for a compiled one that means nothing.
CAIRN_ROUTINE int hotspot_step_from_interpreter_edge(struct cairn_walk* walk,
                                                     struct cairn_vm_walk* vm) {
  if (!walk || !vm) return CAIRN_STOP_BAD_FRAME;
  const uint64_t link =
      cairn_vm_register(walk, CAIRN_ARCH_LINK) & ~walk->signature_mask;
  if (cairn_range_has(&vm->vm.hotspot.interpreter, link) ||
      !hotspot_is_code(walk, vm, link)) {
    return CAIRN_VM_ORDINARY;
  }
  // Just after a call, the link register still has the frame's own caller.
  return cairn_vm_stack(vm, walk->fp - 24) ==
                     cairn_vm_register(walk, HOTSPOT_METHOD_REGISTER) &&
                 (cairn_vm_stack(vm, walk->fp + 8) & ~walk->signature_mask) ==
                     link
             ? CAIRN_VM_ORDINARY
             : (int)CAIRN_STOP_AMBIGUOUS_FRAME;
}

// A small frame is made by "sub sp; stp" and left by "ldp; add sp". A large one
// pushes its record first and pops it last. A poll for safepoints follows.
CAIRN_ROUTINE int hotspot_step_from_method_edge(struct cairn_walk* walk,
                                                struct cairn_vm_walk* vm) {
  if (!walk || !vm) return CAIRN_STOP_BAD_FRAME;
  if (!walk->interrupted) return CAIRN_VM_ORDINARY;
  cairn_vm_read_code(vm, walk->pc);
  const uint64_t sp = walk->sp;
  const uint32_t last = cairn_vm_code(vm, -4);
  const int64_t offset = (int64_t)(walk->pc - vm->blob.code.start);
  if (offset < vm->blob.frame_complete) {
    const int before =
        offset < CAIRN_CODE_BEFORE ? (int)offset : CAIRN_CODE_BEFORE;
    if ((last & HOTSPOT_IMMEDIATE_MASK) == HOTSPOT_SUB_SP &&
        !cairn_vm_has_code(vm, -before, 0, UINT32_MAX, HOTSPOT_PUSH_RECORD)) {
      return hotspot_return_by_link(walk, sp + vm->blob.frame_size);
    }
    if (cairn_vm_has_code(vm, -before, 0, HOTSPOT_IMMEDIATE_MASK,
                          HOTSPOT_SUB_SP)) {
      return CAIRN_VM_ORDINARY;
    }
    return cairn_vm_has_code(vm, -before, 0, UINT32_MAX, HOTSPOT_PUSH_RECORD)
               ? cairn_vm_follow_record(walk, vm, sp)
               : hotspot_return_by_link(walk, sp);
  }
  if ((uint32_t)cairn_vm_code(vm, 0) == HOTSPOT_POP_RECORD) {
    return cairn_vm_follow_record(walk, vm, sp);
  }
  int left_at =
      cairn_vm_find_code(vm, -24, -4, HOTSPOT_PAIR_MASK, HOTSPOT_LOAD_RECORD);
  if (left_at == CAIRN_NOT_IN_CODE) {
    left_at = cairn_vm_find_code(vm, -20, 0, UINT32_MAX, HOTSPOT_POP_RECORD);
  }
  return left_at != CAIRN_NOT_IN_CODE &&
                 !cairn_vm_has_code(vm, left_at, 0, UINT32_MAX, HOTSPOT_RET) &&
                 cairn_vm_has_code(vm, 0, 24, UINT32_MAX, HOTSPOT_RET)
             ? hotspot_return_by_link(walk, sp)
             : CAIRN_VM_ORDINARY;
}

// For stubs. Most keep a frame pointer. The others only jump on, and have the
// return address in the link register.
CAIRN_ROUTINE int hotspot_step_without_size(struct cairn_walk* walk,
                                            struct cairn_vm_walk* vm) {
  if (!walk || !vm) return CAIRN_STOP_BAD_FRAME;
  const bool is_near = walk->fp - walk->sp < HOTSPOT_LARGEST_STUB_FRAME;
  if (!walk->interrupted) {
    // A virtual thread's outer frames may be in the heap. Its innermost then
    // returns to the start of a stub, which has no frame yet.
    cairn_vm_read_code(vm, walk->pc);
    const uint32_t last = cairn_vm_code(vm, -4);
    const bool follows_call = last >> 26 == 0x25 || last >> 16 == 0xd63f;
    return is_near && follows_call ? cairn_vm_follow_record(walk, vm, walk->fp)
                                   : (int)CAIRN_STOP_AMBIGUOUS_FRAME;
  }
  const uint64_t link = cairn_vm_register(walk, CAIRN_ARCH_LINK);
  if (is_near && cairn_vm_stack(vm, walk->fp + 8) == link) {
    return cairn_vm_follow_record(walk, vm, walk->fp);
  }
  // Adapters between the interpreter and compiled code move the stack pointer.
  const bool is_adapter =
      (uint32_t)cairn_vm_peek(vm, vm->blob.name) == 0x2f433249;  // "I2C/"
  if (cairn_range_has(&vm->blob.code, link) ||
      (is_adapter && !cairn_range_has(&vm->vm.hotspot.interpreter, link))) {
    return CAIRN_STOP_AMBIGUOUS_FRAME;
  }
  return hotspot_return_by_link(walk, walk->sp);
}

#endif  // CAIRN_ARCH_ARM64_HOTSPOT_EDGES_H_
