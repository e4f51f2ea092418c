// Spins in main;NAME_outer;NAME_work, and then runs PROGRAM, if given, in a
// child.
//
// Usage: spinner CPU_SECONDS [PROGRAM ARGUMENT...]

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

#ifdef FAR_CODE
__attribute__((section("far")))
#endif
FRAME void
NAMED(work)(void) {
  SPIN(300000);
}

FRAME void NAMED(outer)(void) { NAMED(work)(); }

int main(int argc, char** argv) {
  puts("ready");
  fflush(stdout);
  FOR_CPU_SECONDS(atof(argv[1]), NAMED(outer)());
  if (argc > 2 && fork() == 0) {
    execv(argv[2], argv + 2);
    return 1;
  }
  wait(NULL);
  return 0;
}
