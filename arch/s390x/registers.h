#ifndef CAIRN_ARCH_S390X_REGISTERS_H_
#define CAIRN_ARCH_S390X_REGISTERS_H_

#include "cairn/layout.h"

// r0 to r15 have their DWARF numbers, and the PSW's address follows them.
#define CAIRN_ARCH_FP 11
#define CAIRN_ARCH_BASE 13
#define CAIRN_ARCH_LINK 14
#define CAIRN_ARCH_SP 15
#define CAIRN_ARCH_PC 16
#define CAIRN_ARCH_REGISTERS 17

#define CAIRN_ARCH_RED_ZONE 0
#define CAIRN_ARCH_LASTING_RED_ZONE 0

// Where the kernel saved a register for an SA_SIGINFO handler. `context` is the
// stack pointer in the trampoline: 168 bytes, a siginfo_t, then a ucontext_t
// that has the PSW's address at 48 and r0 after it.
CAIRN_INLINE uint64_t cairn_arch_signal_slot(uint64_t context,
                                             uint64_t number) {
  return context + 168 + 128 + (number == CAIRN_ARCH_PC ? 48 : 56 + 8 * number);
}

#endif  // CAIRN_ARCH_S390X_REGISTERS_H_
