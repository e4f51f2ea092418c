// Spins in bottom, under DEPTH calls of recurse.
//
// Usage: recursion DEPTH CPU_SECONDS

#include <stdio.h>
#include <stdlib.h>

#include "tests/workloads/spin.h"

FRAME void bottom(double seconds) { FOR_CPU_SECONDS(seconds, SPIN(3000000)); }

FRAME void recurse(int depth, double seconds) {
  if (depth > 1) {
    recurse(depth - 1, seconds);
  } else {
    bottom(seconds);
  }
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  puts("ready");
  fflush(stdout);
  recurse(atoi(argv[1]), atof(argv[2]));
  return 0;
}
