// Does a fixed amount of work 30 calls deep, and prints the seconds it took.

#include <stdio.h>

#include "tests/workloads/spin.h"

FRAME void descend(int depth) {
  if (depth > 1) {
    descend(depth - 1);
  } else {
    SPIN(400000000);
  }
}

int main(void) {
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  descend(27);
  clock_gettime(CLOCK_MONOTONIC, &end);
  printf("%.6f\n", (double)(end.tv_sec - start.tv_sec) +
                       (double)(end.tv_nsec - start.tv_nsec) / 1e9);
  return 0;
}
