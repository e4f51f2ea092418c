// Loads each library in turn, runs it for its time and unloads it. Prints where
// each one's code was.
//
// Usage: plugin_host ROUNDS (LIBRARY CPU_SECONDS)...

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/workloads/spin.h"

int main(int argc, char** argv) {
  for (int round = 0; round < atoi(argv[1]); ++round) {
    for (int i = 2; i + 1 < argc; i += 2) {
      void* library = dlopen(argv[i], RTLD_NOW);
      if (library == NULL) return 1;
      void (*run)(void) = (void (*)(void))dlsym(library, "plugin_run");
      if (round == 0) printf("%p\n", (void*)run);
      fflush(stdout);
      FOR_CPU_SECONDS(atof(argv[i + 1]), run());
      dlclose(library);
    }
  }
  return 0;
}
