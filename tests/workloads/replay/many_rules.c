// A chain of calls whose functions have more distinct unwind rules between them
// than the rule cache holds. The rules are those of no-ops, where no snapshot
// is taken.

#include "tests/workloads/replay/snapshot.h"

// Each function starts a span of code that is learned at once.
#define LINK(name, number, callee)                                     \
  __attribute__((noinline, aligned(8192))) static void name(           \
      const struct step* next) {                                       \
    callee;                                                            \
    __asm__ volatile(                                                  \
        ".cfi_remember_state\n.cfi_adjust_cfa_offset 16000 * " #number \
        "\n"                                                           \
        ".rept 2000\nnop\n.cfi_adjust_cfa_offset 8\n.endr\n"           \
        ".cfi_restore_state");                                         \
  }

LINK(link0, 0, next->call(next + 1))
LINK(link1, 1, link0(next))
LINK(link2, 2, link1(next))
LINK(link3, 3, link2(next))
LINK(link4, 4, link3(next))
LINK(link5, 5, link4(next))
LINK(link6, 6, link5(next))
LINK(link7, 7, link6(next))
LINK(link8, 8, link7(next))
LINK(link9, 9, link8(next))

void hop(const struct step* next) { link9(next); }
