// A worker spins for ever. On SIGUSR1 the main thread exits, and the worker
// then goes on in another function.

#include <pthread.h>
#include <signal.h>
#include <stdio.h>

#include "tests/workloads/spin.h"

static pthread_t leader;

FRAME void with_leader(void) { SPIN(300000); }
FRAME void without_leader(void) { SPIN(300000); }

FRAME void* worker(void* unused) {
  while (pthread_tryjoin_np(leader, NULL) != 0) with_leader();
  puts("leader gone");
  fflush(stdout);
  for (;;) without_leader();
  return unused;
}

int main(void) {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGUSR1);
  sigprocmask(SIG_BLOCK, &awaited, NULL);
  leader = pthread_self();
  pthread_t thread;
  pthread_create(&thread, NULL, worker, NULL);
  puts("ready");
  fflush(stdout);
  sigwaitinfo(&awaited, NULL);
  pthread_exit(NULL);
}
