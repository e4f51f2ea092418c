// Spreads its time evenly over COUNT stacks, at most 2 to the 20th: each spells
// a number in calls to zero and one.
//
// Usage: many_stacks COUNT CPU_SECONDS [STEPS_IN_EACH]

#include <stdlib.h>

#include "tests/workloads/spin.h"

static long steps = 20000;

FRAME void bottom(void) { SPIN(steps); }
FRAME void zero(unsigned bits);
FRAME void one(unsigned bits);

#define DESCEND(bits) \
  ((bits) == 1 ? bottom() : (bits) & 1 ? one((bits) >> 1) : zero((bits) >> 1))

FRAME void zero(unsigned bits) { DESCEND(bits); }
FRAME void one(unsigned bits) { DESCEND(bits); }

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  if (argc > 3) steps = atol(argv[3]);
  const unsigned count = atoi(argv[1]);
  unsigned next = 0;
  FOR_CPU_SECONDS(atof(argv[2]), {
    for (int i = 0; i < 100; ++i) zero(1 << 20 | next++ % count);
  });
  return 0;
}
