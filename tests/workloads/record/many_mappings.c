// Maps its own file as code COUNT times, and then spins.
//
// Usage: many_mappings COUNT CPU_SECONDS

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "tests/workloads/spin.h"

FRAME void after_mapping(double seconds) { SPIN_FOR(seconds); }

int main(int argc, char** argv) {
  const int self = open("/proc/self/exe", O_RDONLY);
  for (int i = 0; argc == 3 && i < atoi(argv[1]); ++i) {
    if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, self, 0) ==
        MAP_FAILED) {
      return 1;
    }
  }
  puts("ready");
  fflush(stdout);
  after_mapping(atof(argv[2]));
  return 0;
}
