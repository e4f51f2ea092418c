// Many processes, or many libraries, for the benchmarks of large hosts.
//
// Usage: crowd PROCESSES BUSY_US PAUSE_US LIBRARY...
// Each process loads the libraries, which export `hop`. It then takes turns to
// spin below the next few of them, and to sleep. With BUSY_US of 0 it only
// sleeps. The first says "ready" once all are there, and the others end with
// it.

#include <dlfcn.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "tests/workloads/replay/snapshot.h"

#define MOST_LIBRARIES 1024
#define LIBRARIES_IN_A_STACK 4

static long busy_ns;

static long now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void spin(const struct step* next) {
  (void)next;
  for (const long end = now_ns() + busy_ns; now_ns() < end;) {
    for (volatile int i = 0; i < 1000; i = i + 1) {
    }
  }
}

int main(int argc, char** argv) {
  static struct step libraries[MOST_LIBRARIES];
  const int count = argc - 4;
  if (count < 1 || count > MOST_LIBRARIES) errx(2, "see the source for usage");
  busy_ns = atol(argv[2]) * 1000;
  const long pause_us = atol(argv[3]);
  for (int i = 0; i < count; ++i) {
    void* library = dlopen(argv[4 + i], RTLD_NOW);
    if (!library) errx(1, "%s", dlerror());
    *(void**)&libraries[i].call = dlsym(library, "hop");
  }
  int left = atoi(argv[1]) - 1;
  for (; left > 0 && fork() != 0; --left) {
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (left == 0) puts("ready");
  fflush(stdout);
  while (busy_ns == 0) pause();

  srandom(left);
  for (int next = 0;;) {
    if (pause_us != 0) usleep(random() % (2 * pause_us));
    struct step steps[LIBRARIES_IN_A_STACK + 1];
    for (int i = 0; i < LIBRARIES_IN_A_STACK; ++i) {
      steps[i] = libraries[next];
      next = (next + 1) % count;
    }
    steps[LIBRARIES_IN_A_STACK].call = spin;
    steps[0].call(steps + 1);
  }
}
