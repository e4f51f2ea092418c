// Is interrupted by a timer in each kind of function, and saves its own memory
// for another machine to walk. It writes its code to the file `code`, and for
// each moment a stack to the file N. Each file gets a line on stdout:
//
//   code START
//   N SIGNAL_CONTEXT SIGNAL_TRAMPOLINE

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

extern char __executable_start[], etext[];

static char** stack_top;
static volatile int is_waiting;
static int saved;

#define WAIT_FOR_SIGNAL()             \
  for (is_waiting = 1; is_waiting;) { \
  }

static void save(const char* name, const void* start, const void* end) {
  const int file = open(name, O_WRONLY | O_CREAT, 0600);
  if (write(file, start, (const char*)end - (const char*)start) < 0) _exit(1);
  close(file);
}

static void handler(int number, siginfo_t* info, void* context) {
  (void)number;
  (void)info;
  if (!is_waiting) return;
  char name[16];
  sprintf(name, "%d", saved++);
  save(name, context, (const void*)stack_top);
  printf("%s %p %p\n", name, context, __builtin_return_address(0));
  is_waiting = 0;
}

FRAME void frameless_leaf(void) { WAIT_FOR_SIGNAL(); }

FRAME void leaf_with_frame(void) {
  volatile char large[2000];
  WAIT_FOR_SIGNAL() large[0] = large[1999];
}

FRAME void nothing(void) { __asm__ volatile(""); }

FRAME void after_a_call(void) {
  nothing();
  WAIT_FOR_SIGNAL();
}

FRAME void with_sized_frame(int size) {
  volatile char sized[size];
  sized[0] = 0;
  frameless_leaf();
}

FRAME void middle(void) {
  frameless_leaf();
  leaf_with_frame();
  after_a_call();
  with_sized_frame(100 + saved);
}

FRAME void outer(void) { middle(); }

void (*volatile through_pointer)(void) = outer;

int main(int argc, char** argv) {
  (void)argc;
  stack_top = argv;
  save("code", __executable_start, etext);
  printf("code %p\n", __executable_start);
  const struct sigaction action = {.sa_sigaction = handler,
                                   .sa_flags = SA_SIGINFO | SA_RESTART};
  const struct itimerval often = {{0, 5000}, {0, 5000}};
  sigaction(SIGALRM, &action, NULL);
  setitimer(ITIMER_REAL, &often, NULL);
  through_pointer();
  return 0;
}
