#ifndef CAIRN_TESTS_INTEROP_ANNOTATE_PROGRAMS_MIX_H_
#define CAIRN_TESTS_INTEROP_ANNOTATE_PROGRAMS_MIX_H_

#include "tests/workloads/spin.h"

static inline __attribute__((always_inline)) void mix(void) {
  SPIN(75000);  // mix's long line
  SPIN(25000);  // mix's short line
}

#endif  // CAIRN_TESTS_INTEROP_ANNOTATE_PROGRAMS_MIX_H_
