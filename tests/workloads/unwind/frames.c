// Spins under each kind of frame that is hard to walk.
//
// Usage: frames CPU_SECONDS CASE...

#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "tests/workloads/spin.h"

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static double seconds;

FRAME void leaf(void) { SPIN(200000); }
FRAME void frameless_leaf(void) { FOR_CPU_SECONDS(seconds, leaf()); }

FRAME int compare(const void* a, const void* b) {
  SPIN(100);
  return *(const int*)a - *(const int*)b;
}

FRAME void sorting(void) {
  int numbers[1000];
  FOR_CPU_SECONDS(seconds, {
    for (int i = 0; i < 1000; ++i) numbers[i] = i * 7919 % 1000;
    qsort(numbers, 1000, sizeof(int), compare);
  });
}

FRAME void copying(void) {
  static char from[1 << 20], to[1 << 20];
  FOR_CPU_SECONDS(seconds, memcpy(to, from, sizeof(to)));
}

// The callee does so little that the stub gets a fair part of the time.
FRAME void through_plt(void) {
  FOR_CPU_SECONDS(seconds, for (int i = 0; i < 100000; ++i) KEEP(strlen("")));
}

FRAME void in_vdso(void) {
  struct timespec now;
  FOR_CPU_SECONDS(seconds, {
    for (int i = 0; i < 10000; ++i) clock_gettime(CLOCK_MONOTONIC, &now);
  });
}

FRAME void handler(int number) {
  (void)number;
  leaf();
}

static inline WITHOUT_FRAME void spin_in_handler(int flags) {
  const struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
  sigaction(SIGUSR1, &action, NULL);
  FOR_CPU_SECONDS(seconds, raise(SIGUSR1));
}

FRAME void signalled(void) { spin_in_handler(0); }

FRAME void on_other_stack(void) {
  const stack_t other = {.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};
  sigaltstack(&other, NULL);
  spin_in_handler(SA_ONSTACK);
}

FRAME void realigned(void) {
  _Alignas(256) char aligned[256];
  char* sized = alloca((size_t)(seconds * 100) + 1);
  KEEP(aligned);
  KEEP(sized);
  FOR_CPU_SECONDS(seconds, leaf());
}

// Most of each frame's pages are never touched.
FRAME void large_frame(int left) {
  char space[40000];
  KEEP(space);
  if (left > 1) {
    large_frame(left - 1);
  } else {
    FOR_CPU_SECONDS(seconds, leaf());
  }
}

FRAME void large_frames(void) { large_frame(5); }

FRAME void* thread_main(void* unused) {
  FOR_CPU_SECONDS(seconds, leaf());
  return unused;
}

FRAME void threaded(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, thread_main, NULL);
  pthread_join(thread, NULL);
}

FRAME void do_nothing(int number) { (void)number; }

// Much of the time goes into entering and leaving the handler.
FRAME void signal_storm(void) {
  signal(SIGUSR2, do_nothing);
  FOR_CPU_SECONDS(seconds, raise(SIGUSR2));
}

FRAME void* end_at_once(void* unused) { return unused; }

// Much of the time goes into new threads that have not left clone yet.
FRAME void thread_storm(void) {
  pthread_t thread;
  FOR_CPU_SECONDS(seconds, {
    pthread_create(&thread, NULL, end_at_once, NULL);
    pthread_join(thread, NULL);
  });
}

FRAME void in_coroutine(void) {
  static char stack[1 << 16];
  ucontext_t caller, coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, frameless_leaf, 0);
  swapcontext(&caller, &coroutine);
}

FRAME void holding_secret(void) {
  char secrets[256][16];
  for (int i = 0; i < 256; ++i) {
    for (int k = 0; k < 16; ++k) secrets[i][k] = "tfdsfu.po.tubdl!"[k] - 1;
  }
  KEEP(secrets);
  FOR_CPU_SECONDS(seconds, leaf());
}

int main(int argc, char** argv) {
  seconds = atof(argv[1]);
  for (int i = 2; i < argc; ++i) {
#define CASE(name) \
  if (strcmp(argv[i], #name) == 0) name()
    CASE(frameless_leaf);
    CASE(sorting);
    CASE(copying);
    CASE(through_plt);
    CASE(in_vdso);
    CASE(signalled);
    CASE(on_other_stack);
    CASE(realigned);
    CASE(large_frames);
    CASE(threaded);
    CASE(signal_storm);
    CASE(thread_storm);
    CASE(in_coroutine);
    CASE(holding_secret);
  }
  return 0;
}
