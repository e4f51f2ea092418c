// Spends its time in these, the first two in equal parts:
//
//   main;first;second;third         between calls, with a stale link register
//   main;first;second;third;leaf
//   main;in_system_calls
//
// Usage: chain CPU_SECONDS

#include <stdlib.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

// Either half can be left to another compiler.
#ifndef ODD
#define ODD 1
#endif
#ifndef EVEN
#define EVEN 1
#endif

void first(void);
void second(void);
void third(void);
void leaf(void);

#if ODD
FRAME void first(void) { second(); }

FRAME void third(void) {
  leaf();
  SPIN(200000);
}
#endif

#if EVEN
FRAME void leaf(void) { SPIN(200000); }

FRAME void second(void) { third(); }

FRAME void in_system_calls(void) {
  for (int i = 0; i < 4000; ++i) getppid();
}

int main(int argc, char** argv) {
  FOR_CPU_SECONDS(argc > 1 ? atof(argv[1]) : 1, {
    for (int i = 0; i < 8; ++i) first();
    in_system_calls();
  });
  return 0;
}
#endif
