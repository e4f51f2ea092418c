// Threads that wait for known wakers. Usage: waker MODE [ARGUMENT]

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_held;
static sem_t was_taken;
static volatile int is_over;
static double waited_us[2];
static volatile int holder;

static double now_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static FRAME void hold(int microseconds) {
  pthread_mutex_lock(&lock);
  sem_post(&is_held);
  usleep(microseconds);
  pthread_mutex_unlock(&lock);
  sem_wait(&was_taken);
}

static FRAME void hold_briefly(void) { holder = 0, hold(5000); }
static FRAME void hold_long(int microseconds) {
  holder = 1, hold(microseconds);
}

static FRAME void want_lock(void) {
  const double start = now_us();
  pthread_mutex_lock(&lock);
  waited_us[holder] += now_us() - start;
  pthread_mutex_unlock(&lock);
}

static FRAME void* want_again_and_again(void* unused) {
  while (sem_wait(&is_held) == 0 && !is_over) {
    want_lock();
    sem_post(&was_taken);
  }
  return unused;
}

static FRAME void* wait_for_ever(void* unused) {
  pause();
  return unused;
}

// Prints how long the waiter waited for each of the two holders.
static FRAME void contend(int rounds, int long_us) {
  pthread_t waiter;
  pthread_t idler;
  pthread_create(&waiter, NULL, want_again_and_again, NULL);
  pthread_create(&idler, NULL, wait_for_ever, NULL);
  for (int i = 0; i < rounds; ++i) {
    hold_briefly();
    hold_long(long_us);
  }
  is_over = 1;
  sem_post(&is_held);
  pthread_join(waiter, NULL);
  printf("%.0f %.0f\n", waited_us[0], waited_us[1]);
}

// In user code and in the kernel, since an interrupt comes upon them
// differently.
static FRAME void* be_interrupted(void* unused) {
  const int zeros = open("/dev/zero", O_RDONLY);
  static char buffer[1 << 20];
  while (!is_over && read(zeros, buffer, sizeof(buffer)) > 0) SPIN(30000);
  return unused;
}

static FRAME void nap_beside_spinner(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof(one), &one);
  pthread_t spinner;
  pthread_create(&spinner, NULL, be_interrupted, NULL);
  for (int i = 0; i < 100; ++i) usleep(3000);
  is_over = 1;
  pthread_join(spinner, NULL);
}

static FRAME void read_fifo(const char* path) {
  char byte = 0;
  const int fifo = open(path, O_RDWR);
  for (int i = 0; i < 10; ++i) {
    if (read(fifo, &byte, 1) != 1) abort();
  }
}

static FRAME void write_fifo(const char* path) {
  const int fifo = open(path, O_WRONLY);
  for (int i = 0; i < 10; ++i) {
    usleep(30000);
    if (write(fifo, "x", 1) != 1) abort();
  }
  // So that its code can still be looked up.
  pause();
}

int main(int count, char** arguments) {
  const char* mode = arguments[1];
  const char* argument = count > 2 ? arguments[2] : "";
  sem_init(&is_held, 0, 0);
  sem_init(&was_taken, 0, 0);
  if (strcmp(mode, "contend") == 0) contend(20, 15000);
  if (strcmp(mode, "hog") == 0) contend(1, 2600000);
  if (strcmp(mode, "nap") == 0) nap_beside_spinner();
  if (strcmp(mode, "read") == 0) read_fifo(argument);
  if (strcmp(mode, "write") == 0) write_fifo(argument);
  return 0;
}
