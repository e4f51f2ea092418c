#ifndef CAIRN_ARCH_X86_64_KERNEL_REGISTERS_H_
#define CAIRN_ARCH_X86_64_KERNEL_REGISTERS_H_

// How the kernel holds a task's registers. Compiled for BPF only.

#include "cairn/walk.h"

// The kernel's struct pt_regs, whose layout ptrace has fixed.
struct cairn_arch_registers {
  uint64_t r15, r14, r13, r12, bp, bx, r11, r10, r9, r8;
  uint64_t ax, cx, dx, si, di, orig_ax, pc, cs, flags, sp, ss;
};

struct thread_struct {
  unsigned long fsbase;
} __attribute__((preserve_access_index));
#define CAIRN_ARCH_THREAD_POINTER fsbase

// C libraries put a thread's own storage just above its stack.
CAIRN_INLINE uint64_t cairn_arch_thread_pointer(uint64_t saved,
                                                const void* robust_list_field) {
  (void)robust_list_field;
  return saved;
}

// From Linux 6.11 a return probe's trampoline makes a system call, pops two
// registers and returns. This is how much of the stack it has yet to pop at
// that offset, or 0 before the call.
CAIRN_INLINE uint64_t cairn_arch_held_by_trampoline(uint64_t offset) {
  if (offset == 13) return 24;
  if (offset == 15) return 16;
  return offset == 16 ? 8 : 0;
}

CAIRN_INLINE void cairn_arch_load_registers(
    const struct cairn_arch_registers* from, struct cairn_walk* walk) {
  const uint16_t user_32_bit_code_segment = 0x23;
  walk->is_32_bit = (uint16_t)from->cs == user_32_bit_code_segment;
  walk->pc = from->pc;
  walk->sp = from->sp;
  walk->fp = from->bp;
  uint64_t* to = walk->registers;
  to[0] = from->ax;
  to[1] = from->dx;
  to[2] = from->cx;
  to[3] = from->bx;
  to[4] = from->si;
  to[5] = from->di;
  to[8] = from->r8;
  to[9] = from->r9;
  to[10] = from->r10;
  to[11] = from->r11;
  to[12] = from->r12;
  to[13] = from->r13;
  to[14] = from->r14;
  to[15] = from->r15;
}

#endif  // CAIRN_ARCH_X86_64_KERNEL_REGISTERS_H_
