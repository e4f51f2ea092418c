// Spins under each name in turn.
//
// Usage: thread_names NAME...

#include <sys/prctl.h>

#include "tests/workloads/spin.h"

FRAME void named_work(void) { SPIN_FOR(0.05); }

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    prctl(PR_SET_NAME, argv[i]);
    named_work();
  }
  return 0;
}
