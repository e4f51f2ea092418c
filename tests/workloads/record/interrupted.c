// Watches the clock for a second, 30 calls deep, and prints the share of that
// time which interrupts took from it.

#include <stdio.h>

#include "tests/workloads/spin.h"

// A longer gap is another task's turn.
#define SHORTEST_GAP_NS 400
#define LONGEST_GAP_NS 100000

static long now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000L + now.tv_nsec;
}

static long own_ns;
static long taken_ns;

FRAME void descend(int depth) {
  if (depth > 1) {
    descend(depth - 1);
    return;
  }
  for (long last = now_ns(); own_ns + taken_ns < 1000000000L;) {
    const long gap = now_ns() - last;
    last += gap;
    if (gap < SHORTEST_GAP_NS) {
      own_ns += gap;
    } else if (gap < LONGEST_GAP_NS) {
      taken_ns += gap;
    }
  }
}

int main(void) {
  descend(25);
  printf("%.6f\n", (double)taken_ns / (double)(own_ns + taken_ns));
  return 0;
}
