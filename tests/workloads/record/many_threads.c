// Starts COUNT threads that are all alive at once, and share the time evenly.
//
// Usage: many_threads COUNT CPU_SECONDS

#include <pthread.h>
#include <stdlib.h>

#include "tests/workloads/spin.h"

static pthread_barrier_t all_started;
static double seconds_each;

FRAME void* thread_work(void* unused) {
  pthread_barrier_wait(&all_started);
  FOR_CPU_SECONDS(seconds_each, SPIN(50000));
  return unused;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int count = atoi(argv[1]);
  seconds_each = atof(argv[2]) / count;
  pthread_t* threads = calloc(count, sizeof(pthread_t));
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 256 << 10);
  pthread_barrier_init(&all_started, NULL, count);
  for (int i = 0; i < count; ++i) {
    if (pthread_create(&threads[i], &small, thread_work, NULL) != 0) exit(1);
  }
  for (int i = 0; i < count; ++i) pthread_join(threads[i], NULL);
  free(threads);
  return 0;
}
