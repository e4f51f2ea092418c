#ifndef CAIRN_ARCH_ARM64_KERNEL_REGISTERS_H_
#define CAIRN_ARCH_ARM64_KERNEL_REGISTERS_H_

// How the kernel holds a task's registers. Compiled for BPF only.

#include "cairn/walk.h"
#include "registers.h"

// The kernel's struct user_pt_regs, with which its struct pt_regs begins.
struct cairn_arch_registers {
  uint64_t x[31];
  uint64_t sp, pc, pstate;
};

struct thread_struct {
  struct {
    unsigned long tp_value;
  } uw;
} __attribute__((preserve_access_index));
#define CAIRN_ARCH_THREAD_POINTER uw.tp_value

// C libraries put a thread's own storage just above its stack.
//
// A new program sets the register itself, and the kernel learns of that only at
// its next context switch. Until then the robust futex list, which glibc keeps
// a little below the thread pointer, gives a value that is near enough to
// search from.
CAIRN_INLINE uint64_t cairn_arch_thread_pointer(uint64_t saved,
                                                const void* robust_list_field) {
  // A plain load would give a pointer, on which the verifier allows no sums.
  uint64_t robust_list = 0;
  bpf_probe_read_kernel(&robust_list, sizeof(robust_list), robust_list_field);
  const uint64_t usual_distance = 0x660;
  return robust_list == 0 || saved - robust_list < CAIRN_PAGE_SIZE
             ? saved
             : robust_list + usual_distance;
}

// A return probe's trampoline is one breakpoint, and uses no stack.
CAIRN_INLINE uint64_t cairn_arch_held_by_trampoline(uint64_t offset) {
  (void)offset;
  return 0;
}

CAIRN_INLINE void cairn_arch_load_registers(
    const struct cairn_arch_registers* from, struct cairn_walk* walk) {
  const uint64_t in_32_bit_mode = 0x10;
  const uint64_t in_thumb_mode = 0x20;
  __builtin_memcpy(walk->registers, from->x, sizeof(from->x));
  walk->is_32_bit = (from->pstate & in_32_bit_mode) != 0;
  walk->pc = from->pc;
  walk->sp = from->sp;
  walk->fp = from->x[CAIRN_ARCH_FP];
  walk->arch_flags = 0;
  if (walk->is_32_bit) {
    walk->sp = (uint32_t)from->x[CAIRN_ARM32_SP];
    if (from->pstate & in_thumb_mode) walk->arch_flags = CAIRN_ARM32_IN_THUMB;
  }
}

#endif  // CAIRN_ARCH_ARM64_KERNEL_REGISTERS_H_
