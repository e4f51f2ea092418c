// The lines of work() take 60%, 20% and 20% of its own time, and its callee as
// much again.

#include <unistd.h>

#include "mix.h"

FRAME void callee(void) { SPIN(500000); }

FRAME void work(int fails) {
  SPIN(300000);          // heavy
  SPIN(100000);          // light
  mix();                 // inlined
  callee();              // calls
  if (fails) _exit(17);  // never
}  // work ends

int main(int argc, char** argv) {
  (void)argv;
  FOR_CPU_SECONDS(0.5, work(argc > 1));
  return 0;
}
