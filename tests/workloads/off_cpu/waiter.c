// Waits in known places. It prints "NAME WALL CPU" lines: the microseconds that
// it really spent in a function or thread.

#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

enum { kDeepFrames = 500, kSleeperStack = 128 << 10 };

static long argument;

static long now_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

struct spent {
  long wall_us;
  double cpu_seconds;
};

#define TIMED(total, call)                \
  do {                                    \
    (total).cpu_seconds -= cpu_seconds(); \
    (total).wall_us -= now_us();          \
    call;                                 \
    (total).wall_us += now_us();          \
    (total).cpu_seconds += cpu_seconds(); \
  } while (0)

static void report(const char* name, struct spent spent) {
  printf("%s %ld %.0f\n", name, spent.wall_us, spent.cpu_seconds * 1e6);
  fflush(stdout);
}

static pthread_t start(void* (*body)(void*)) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kSleeperStack);
  pthread_t thread;
  if (pthread_create(&thread, &attributes, body, NULL) != 0) abort();
  return thread;
}

static void share_one_cpu(void) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(sched_getcpu(), &cpus);
  sched_setaffinity(0, sizeof(cpus), &cpus);
}

FRAME static void short_nap(void) { usleep(argument); }
FRAME static void long_nap(void) { usleep(3 * argument); }

FRAME static void descend(int depth) {  // NOLINT(misc-no-recursion)
  if (depth > 1) {
    descend(depth - 1);
  } else {
    usleep(argument);
  }
}

FRAME static void naps(void) {
  prctl(PR_SET_TIMERSLACK, 1);
  struct spent spent[3] = {0};
  while (spent[0].wall_us + spent[1].wall_us + spent[2].wall_us < 1000000) {
    TIMED(spent[0], short_nap());
    TIMED(spent[1], long_nap());
    TIMED(spent[2], descend(kDeepFrames));
  }
  report("short_nap", spent[0]);
  report("long_nap", spent[1]);
  report("descend", spent[2]);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int there[2];
static int back[2];

static void put(int* pipe_ends) {
  if (write(pipe_ends[1], "", 1) != 1) abort();
}

FRAME static void take(int* pipe_ends) {
  char byte = 0;
  if (read(pipe_ends[0], &byte, 1) != 1) abort();
}

FRAME static void await_mutex(void) { pthread_mutex_lock(&mutex); }
FRAME static void await_pipe(void) { take(there); }

FRAME static void* contender(void* unused) {
  struct spent spent[2] = {0};
  for (long round = 0; round < argument; ++round) {
    TIMED(spent[0], await_pipe());
    TIMED(spent[1], await_mutex());
    pthread_mutex_unlock(&mutex);
    put(back);
  }
  report("await_pipe", spent[0]);
  report("await_mutex", spent[1]);
  return unused;
}

FRAME static void contend(void) {
  const pthread_t other = start(contender);
  for (long round = 0; round < argument; ++round) {
    pthread_mutex_lock(&mutex);
    usleep(20000);
    put(there);
    usleep(30000);
    pthread_mutex_unlock(&mutex);
    take(back);
  }
  pthread_join(other, NULL);
}

FRAME static void spin(void) { SPIN_FOR(0.02); }

FRAME static void work(void) {
  for (long round = 0; round < argument; ++round) {
    spin();
    usleep(10000);
  }
}

FRAME static void* worker(void* unused) {
  char name[16];
  snprintf(name, sizeof(name), "w%d", gettid());
  prctl(PR_SET_NAME, name);
  struct spent spent = {0};
  TIMED(spent, work());
  report(name, spent);
  return unused;
}

// Three threads that mostly wait for each other to leave the CPU.
FRAME static void crowd(void) {
  share_one_cpu();
  pthread_t workers[3];
  for (int i = 0; i < 3; ++i) workers[i] = start(worker);
  for (int i = 0; i < 3; ++i) pthread_join(workers[i], NULL);
}

FRAME static void* pong(void* unused) {
  for (long round = 0; round < argument; ++round) {
    take(there);
    put(back);
  }
  return unused;
}

FRAME static void ping(void) {
  for (long round = 0; round < argument; ++round) {
    put(there);
    take(back);
  }
}

// One game for each line of input, so that a profiler can attach first.
FRAME static void ping_pong(void) {
  share_one_cpu();
  while (getchar() == '\n') {
    const pthread_t other = start(pong);
    struct spent spent = {0};
    TIMED(spent, ping());
    pthread_join(other, NULL);
    report("ping", spent);
  }
}

static pthread_barrier_t all_started;

FRAME static void* sleeper(void* unused) {
  pthread_barrier_wait(&all_started);
  pause();
  return unused;
}

FRAME static void sleepers(void) {
  pthread_barrier_init(&all_started, NULL, argument + 1);
  for (long i = 0; i < argument; ++i) start(sleeper);
  pthread_barrier_wait(&all_started);
  puts("sleepers ready");
  fflush(stdout);
  pause();
}

int main(int count, char** words) {
  if (count != 3 || pipe(there) != 0 || pipe(back) != 0) return 2;
  argument = strtol(words[2], NULL, 10);
  if (strcmp(words[1], "naps") == 0) naps();
  if (strcmp(words[1], "contend") == 0) contend();
  if (strcmp(words[1], "crowd") == 0) crowd();
  if (strcmp(words[1], "ping-pong") == 0) ping_pong();
  if (strcmp(words[1], "sleepers") == 0) sleepers();
  return 0;
}
