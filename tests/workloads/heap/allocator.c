// Uses the heap in known ways. Usage: allocator MODE [NUMBER]

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workloads/spin.h"

// Each function of `family` asks for this many blocks of this size, and leaves
// every fourth.
#define BLOCKS 200
#define SIZE 4096

static void* volatile last_block;

static void leave_some(int index, void* block) {
  last_block = block;
  if (index % 4 != 0) free(block);
}

#define BY(name, expression)                                    \
  static FRAME void by_##name(void) {                           \
    for (int i = 0; i < BLOCKS; ++i) leave_some(i, expression); \
  }

BY(malloc, malloc(SIZE))
BY(calloc, calloc(SIZE / 8, 8))
BY(memalign, memalign(64, SIZE))
BY(aligned_alloc, aligned_alloc(64, SIZE))
BY(realloc_of_nothing, realloc(NULL, SIZE))
BY(reallocarray, reallocarray(NULL, SIZE / 8, 8))

static FRAME void by_posix_memalign(void) {
  for (int i = 0; i < BLOCKS; ++i) {
    void* block = NULL;
    // With the least alignment, glibc goes on to malloc.
    if (posix_memalign(&block, i % 8 < 4 ? 8 : 64, SIZE) != 0) abort();
    leave_some(i, block);
  }
}

static FRAME void* before_growing(void) { return last_block = malloc(SIZE); }
static FRAME void* before_failing(void) { return last_block = malloc(SIZE); }
static FRAME void* before_handing_over(void) {
  return last_block = malloc(SIZE);
}

// Some blocks move, and some stay where they are.
static FRAME void by_realloc(void) {
  for (int i = 0; i < BLOCKS; ++i) {
    leave_some(i,
               realloc(before_growing(), i % 8 < 4 ? SIZE / 2 : SIZE * 3 / 2));
  }
}

static FRAME void fail(void) {
  const volatile size_t too_much = PTRDIFF_MAX / 2;
  for (int i = 0; i < BLOCKS; ++i) {
    if (realloc(before_failing(), too_much) || malloc(too_much)) abort();
  }
}

static void* free_all(void* blocks) {
  for (int i = 0; i < BLOCKS; ++i) free(((void**)blocks)[i]);
  return NULL;
}

static FRAME void hand_over(void) {
  void* blocks[BLOCKS];
  for (int i = 0; i < BLOCKS; ++i) blocks[i] = before_handing_over();
  pthread_t thread;
  pthread_create(&thread, NULL, free_all, (void*)blocks);
  pthread_join(thread, NULL);
}

static FRAME void family(void) {
  by_malloc();
  by_calloc();
  by_memalign();
  by_aligned_alloc();
  by_posix_memalign();
  by_realloc_of_nothing();
  by_reallocarray();
  by_realloc();
  fail();
  hand_over();
}

static FRAME void leak_little(void) { last_block = malloc(1 << 10); }
static FRAME void leak_much(void) { last_block = malloc(3 << 20); }
static FRAME void churn_small(void) { free(last_block = malloc(3 << 10)); }
static FRAME void churn_large(void) { free(last_block = malloc(60 << 10)); }

// Each round asks for 64 KiB, so a sampler that counts bytes would always land
// on the same call.
static FRAME void mix(long rounds) {
  for (long i = 0; i < rounds; ++i) {
    leak_little();
    churn_small();
    churn_large();
  }
  leak_much();
}

static FRAME void hoard(long count) {
  void** blocks = (void**)malloc(count * sizeof(void*));
  for (long i = 0; i < count; ++i) blocks[i] = malloc(8);
  for (long i = 0; i < count; ++i) free(blocks[i]);
  free((void*)blocks);
}

// One round of work for each line of input, and its nanoseconds for each pair
// of calls.
static FRAME void serve(long pairs) {
  puts("ready");
  fflush(stdout);
  while (getchar() == '\n') {
    const double start = cpu_seconds();
    for (long i = 0; i < pairs; ++i) free(last_block = malloc(64));
    printf("%.1f\n", (cpu_seconds() - start) * 1e9 / (double)pairs);
    fflush(stdout);
  }
}

// Prints whether its own file reads the same through a mapping.
static FRAME void map_self(void) {
  const int file = open("/proc/self/exe", O_RDONLY);
  const size_t size = lseek(file, 0, SEEK_END);
  char* bytes = malloc(size);
  if (pread(file, bytes, size, 0) < 0) abort();
  const char* mapped = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
  puts(memcmp(bytes, mapped, size) == 0 ? "same" : "different");
  free(bytes);
}

static volatile sig_atomic_t is_told_to_stop;

static void tell_to_stop(int number) { is_told_to_stop = number; }

// On a thread that is older than any recording, and in a child of that.
static FRAME void* leak_until_told(void* unused) {
  puts("ready");
  fflush(stdout);
  while (!is_told_to_stop) {
    leak_little();
    churn_small();
    if (fork() == 0) {
      leak_much();
      _exit(0);
    }
    int status = 0;
    if (wait(&status) > 0 && status != 0) abort();
    usleep(5000);
  }
  return unused;
}

static void* idle(void* unused) {
  pause();
  return unused;
}

static FRAME void run_until_told(long idlers) {
  signal(SIGTERM, tell_to_stop);
  pthread_t thread;
  for (long i = 0; i < idlers; ++i) pthread_create(&thread, NULL, idle, NULL);
  pthread_create(&thread, NULL, leak_until_told, NULL);
  pthread_join(thread, NULL);
}

int main(int count, char** arguments) {
  const char* mode = arguments[1];
  const long number = count > 2 ? atol(arguments[2]) : 0;
  if (strcmp(mode, "family") == 0) family();
  if (strcmp(mode, "mix") == 0) mix(number);
  if (strcmp(mode, "hoard") == 0) hoard(number);
  if (strcmp(mode, "serve") == 0) serve(number);
  if (strcmp(mode, "until-told") == 0) run_until_told(number);
  if (strcmp(mode, "map-self") == 0) map_self();
  return 0;
}
