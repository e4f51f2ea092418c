// A JIT that never stops compiling. It puts each function at a random place in
// 64 MB of code, so addresses are reused, and reports it in a perf map. Between
// those it runs functions of any age.
//
// Usage: growing_jit MEGABYTES SECONDS
// The map reaches that size after that time, and then stays as it is.

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/workloads/made_code.h"

#define PLACES (1 << 18)

static double wall_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const double last_size = atof(argv[1]) * 1e6;
  const double bytes_per_second = last_size / atof(argv[2]);
  char path[64];
  snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
  FILE* map = fopen(path, "w");
  char* code = mmap(NULL, (size_t)PLACES * MADE_CODE_SIZE,
                    PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (map == NULL || code == MAP_FAILED) return 1;
  static char* made[PLACES];
  long count = 0;
  double size = 0;
  for (const double start = wall_seconds();;) {
    const double due = (wall_seconds() - start) * bytes_per_second;
    for (; count == 0 || (size < due && size < last_size); ++count) {
      char* place = code + random() % PLACES * MADE_CODE_SIZE;
      make_code(made[count % PLACES] = place);
      size += fprintf(map,
                      "%lx %x JS:*handler%07ld /srv/app/routes/generated/"
                      "page.js:120:15\n",
                      (unsigned long)place, MADE_CODE_SIZE, count);
    }
    fflush(map);
    run_made_code(made[random() % (count < PLACES ? count : PLACES)], 0.01);
  }
}
