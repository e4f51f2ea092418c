#ifndef CAIRN_ARCH_PPC64LE_REGISTERS_H_
#define CAIRN_ARCH_PPC64LE_REGISTERS_H_

#include "cairn/layout.h"

// r0 to r31 have their DWARF numbers, and two more registers follow them.
#define CAIRN_ARCH_SP 1
#define CAIRN_ARCH_BASE 30
#define CAIRN_ARCH_FP 31
#define CAIRN_ARCH_PC 32
#define CAIRN_ARCH_LINK 33
#define CAIRN_ARCH_REGISTERS 34

#define CAIRN_ARCH_RED_ZONE 288
#define CAIRN_ARCH_LASTING_RED_ZONE 0

// Where the kernel saved a register for a signal handler. `context` is the
// stack pointer in the trampoline: a frame of 128 bytes, then a ucontext_t
// whose registers start at 232.
CAIRN_INLINE uint64_t cairn_arch_signal_slot(uint64_t context,
                                             uint64_t number) {
  return context + 128 + 232 + 8 * (number == CAIRN_ARCH_LINK ? 36 : number);
}

#endif  // CAIRN_ARCH_PPC64LE_REGISTERS_H_
