#include "tests/workloads/replay/snapshot.h"

#ifndef FRAME_BYTES
#define FRAME_BYTES 256
#endif

void hop(const struct step* next) {
  char frame[FRAME_BYTES];
  __asm__ volatile("" : : "r"(frame) : "memory");
  next->call(next + 1);
  __asm__ volatile("" : : "r"(frame) : "memory");
}
