#ifndef CAIRN_ARCH_X86_64_HOTSPOT_EDGES_H_
#define CAIRN_ARCH_X86_64_HOTSPOT_EDGES_H_

// The edges of HotSpot's frames: where one is half built or half taken down,
// and so neither the frame pointer nor the frame's size leads to the caller.
// Byte patterns are written as little-endian words.

#include "bpf/runtimes/hotspot/code_heap.h"

#define HOTSPOT_SAVED_BYTECODE 64  // Below the frame pointer.
#define HOTSPOT_BYTECODE_REGISTER 13
// While a method is entered, the same register has the caller's stack pointer.
#define HOTSPOT_CALLERS_SP_REGISTER 13
#define HOTSPOT_LARGEST_STUB_FRAME 4096
#define HOTSPOT_MOST_TAKEN_OVER 0  // Of its caller's frame, by the interpreter.

CAIRN_INLINE uint64_t hotspot_own_sp(const struct cairn_walk* walk,
                                     struct cairn_vm_walk* vm) {
  (void)vm;
  return walk->sp;
}

CAIRN_INLINE int hotspot_return_from_top(struct cairn_walk* walk,
                                         struct cairn_vm_walk* vm) {
  return cairn_vm_return_to(walk, cairn_vm_stack(vm, walk->sp), walk->sp + 8,
                            walk->fp);
}

CAIRN_ROUTINE int hotspot_step_from_interpreter_edge(struct cairn_walk* walk,
                                                     struct cairn_vm_walk* vm) {
  if (!walk || !vm) return CAIRN_STOP_BAD_FRAME;
  const uint64_t sp = walk->sp;
  const uint64_t r13 = cairn_vm_register(walk, HOTSPOT_CALLERS_SP_REGISTER);
  // A return is: leave; pop r13; mov rsp, rbx; jmp r13.
  cairn_vm_read_code(vm, walk->pc);
  const uint64_t pop_and_move = 0xe38b485d41;
  const uint64_t rbx = cairn_vm_register(walk, 3);
  if (cairn_vm_code(vm, 0) << 24 == pop_and_move << 24) {
    return cairn_vm_return_to(walk, cairn_vm_stack(vm, sp), rbx, walk->fp);
  }
  if (cairn_vm_code(vm, -2) << 24 == pop_and_move << 24 ||
      cairn_vm_code(vm, -5) << 24 == pop_and_move << 24) {
    return cairn_vm_return_to(walk, r13, rbx, walk->fp);
  }
  // An entry holds the return address in rax while it makes room for locals.
  // It ends with: push rax; push rbp; mov rbp, rsp; push r13.
  if (r13 - sp >= 1 << 20) return CAIRN_VM_ORDINARY;
  const uint64_t places[] = {cairn_vm_stack(vm, sp), cairn_vm_stack(vm, sp + 8),
                             cairn_vm_register(walk, 0)};
  if (walk->fp == sp)
    return cairn_vm_return_to(walk, places[1], r13, places[0]);
  if (walk->fp - sp < HOTSPOT_SAVED_BYTECODE) return CAIRN_VM_ORDINARY;
#pragma unroll
  for (int i = 0; i < 3; ++i) {
    if (hotspot_is_code(walk, vm, places[i])) {
      return cairn_vm_return_to(walk, places[i], r13, walk->fp);
    }
  }
  return CAIRN_VM_ORDINARY;
}

// A prologue is "push rbp; sub rsp, N" or "sub rsp, N; mov [rsp+M], rbp".
CAIRN_INLINE int hotspot_step_from_prologue(struct cairn_walk* walk,
                                            struct cairn_vm_walk* vm,
                                            int before) {
  if (cairn_vm_has_code(vm, -before, 0, 0xfffdff, 0xec8148)) {
    const uint64_t top = walk->sp + vm->blob.frame_size;
    const bool is_saving = (cairn_vm_code(vm, 0) & 0xff3fffff) == 0x242c8948;
    return is_saving ? cairn_vm_return_to(walk, cairn_vm_stack(vm, top - 8),
                                          top, walk->fp)
                     : CAIRN_VM_ORDINARY;
  }
  const bool has_pushed =
      (before > 0 && (uint8_t)cairn_vm_code(vm, -1) == 0x55) ||
      (uint32_t)cairn_vm_code(vm, -4) == 0xec8b4855;
  return has_pushed ? cairn_vm_follow_record(walk, vm, walk->sp)
                    : hotspot_return_from_top(walk, vm);
}

// An epilogue is "add rsp, N; pop rbp", a poll for safepoints, and "ret". A
// native method's has "leave", and looks for an exception in place of the poll.
CAIRN_ROUTINE int hotspot_step_from_method_edge(struct cairn_walk* walk,
                                                struct cairn_vm_walk* vm) {
  if (!walk || !vm) return CAIRN_STOP_BAD_FRAME;
  cairn_vm_read_code(vm, walk->pc);
  const uint64_t next = cairn_vm_code(vm, 0);
  const int64_t offset = (int64_t)(walk->pc - vm->blob.code.start);
  if (walk->interrupted && offset < vm->blob.frame_complete) {
    return hotspot_step_from_prologue(
        walk, vm, offset < CAIRN_CODE_BEFORE ? (int)offset : CAIRN_CODE_BEFORE);
  }
  if ((uint8_t)next == 0x5d) return cairn_vm_follow_record(walk, vm, walk->sp);
  const bool is_popped =
      (uint8_t)next == 0xc3 ||
      (cairn_vm_code(vm, -5) & 0xff00ffffff) == 0x5d00c48348 ||
      (cairn_vm_code(vm, -8) & 0xff00000000ffffff) == 0x5d00000000c48148 ||
      (next & 0xff00000000f0ff) == 0xc300000000800f ||  // jcc; ret
      (uint32_t)next == 0xc3028541 ||                   // test [r10], eax; ret
      (cairn_vm_code(vm, -1) & 0xfffffdffff) == 0x087f8149c9;
  return is_popped ? hotspot_return_from_top(walk, vm) : CAIRN_VM_ORDINARY;
}

// For stubs. Most keep a frame pointer. The others only jump on, and have the
// return address on top of the stack.
CAIRN_ROUTINE int hotspot_step_without_size(struct cairn_walk* walk,
                                            struct cairn_vm_walk* vm) {
  if (!walk || !vm) return CAIRN_STOP_BAD_FRAME;
  const uint64_t sp = walk->sp;
  if (!walk->interrupted) {
    // A virtual thread's outer frames may be in the heap. Its innermost then
    // returns to the start of a stub, which has no frame yet.
    cairn_vm_read_code(vm, walk->pc);
    const bool follows_call = (uint8_t)cairn_vm_code(vm, -5) == 0xe8 ||
                              (cairn_vm_code(vm, -2) & 0xf8ff) == 0xd0ff;
    if (!follows_call) return CAIRN_STOP_AMBIGUOUS_FRAME;
  } else {
    // Adapters between the interpreter and compiled code move the stack
    // pointer. On the way to the interpreter, the old one is in a register.
    const bool is_adapter =
        (uint32_t)cairn_vm_peek(vm, vm->blob.name) == 0x2f433249;  // "I2C/"
    const uint64_t top = cairn_vm_stack(vm, sp);
    if (walk->fp != sp && hotspot_is_code(walk, vm, top)) {
      const uint64_t moved =
          cairn_vm_register(walk, HOTSPOT_CALLERS_SP_REGISTER) - sp;
      return is_adapter && moved > 8 && moved < HOTSPOT_LARGEST_STUB_FRAME &&
                     !cairn_range_has(&vm->vm.hotspot.interpreter, top)
                 ? (int)CAIRN_STOP_AMBIGUOUS_FRAME
                 : hotspot_return_from_top(walk, vm);
    }
    if (is_adapter) return CAIRN_STOP_AMBIGUOUS_FRAME;
    if (top == walk->fp) return cairn_vm_follow_record(walk, vm, sp);
  }
  if (walk->fp - sp >= HOTSPOT_LARGEST_STUB_FRAME) {
    return CAIRN_STOP_AMBIGUOUS_FRAME;
  }
  // The frame pointer may be left over from an interpreted frame further out,
  // which has its caller's stack pointer just below.
  if (walk->interrupted && walk->fp - sp >= HOTSPOT_SAVED_BYTECODE &&
      cairn_vm_stack(vm, walk->fp - 8) - (walk->fp + 16) < 1 << 16) {
    return CAIRN_STOP_AMBIGUOUS_FRAME;
  }
  return cairn_vm_follow_record(walk, vm, walk->fp);
}

#endif  // CAIRN_ARCH_X86_64_HOTSPOT_EDGES_H_
