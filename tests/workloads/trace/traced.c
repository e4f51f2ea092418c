// Makes calls for `cairn trace` to see. The first argument chooses which.

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define USE(value) __asm__ volatile("" : : "g"(value) : "memory")

struct point {
  int x;
  double y;
};

struct pair {
  long first, second;
};

enum access { READ = 1, WRITE = 2 };

KEPT void draw(struct point p, int n) { USE(p.x + (long)p.y + n); }

KEPT void join(struct pair a, struct pair b, enum access mode, char letter) {
  USE(a.first + a.second + b.first + b.second + mode + letter);
}

KEPT void say(const char* text) { USE(text); }

// Its first instruction may already overwrite the argument.
KEPT double twice(double half, long whole) {
  USE(whole);
  return half + half;
}

static inline __attribute__((always_inline)) void vanished(int n) {
  USE(n * 3);
}

KEPT void left(int n) {
  draw((struct point){1, 2.5}, n);
  vanished(n);
}

KEPT void right(int n) {
  draw((struct point){-1, 0.25}, n);
  USE(n);
}

static void say_strings(const char* path) {
  const size_t page = sysconf(_SC_PAGESIZE);
  // Text that runs from one untouched page of a file into the next.
  const int file = open(path, O_RDWR | O_CREAT, 0600);
  if (pwrite(file, "untouched", 10, (off_t)page - 4) != 10) exit(1);
  char* first = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE, file, 0);
  mprotect(first, page, PROT_READ);
  mprotect(first + page, page, PROT_READ | PROT_WRITE);
  say(first + page - 4);
  say(first + 2 * page);
  say(NULL);
  say("tab\t \"caf\xc3\xa9\" \x1b[2J");
  static char long_text[400];
  say(memset(long_text, 'x', sizeof(long_text) - 1));
}

// Exits if a call is disturbed.
static void* count_up(void* limit) {
  for (long i = 0; i != (long)limit; ++i) {
    if (twice((double)i + 0.5, i) != (double)(2 * i + 1)) exit(1);
  }
  return NULL;
}

static void count_in_threads(int count, long calls) {
  pthread_t threads[count];
  for (int i = 0; i < count; ++i) {
    pthread_create(&threads[i], NULL, count_up, (void*)calls);
  }
  for (int i = 0; i < count; ++i) pthread_join(threads[i], NULL);
}

static long nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
  if (strcmp(mode, "strings") == 0) {
    say_strings(argv[2]);
  } else if (strcmp(mode, "threads") == 0) {
    count_in_threads(atoi(argv[2]), atol(argv[3]));
  } else if (strcmp(mode, "timed") == 0) {
    const long start = nanoseconds();
    count_up((void*)atol(argv[2]));
    fprintf(stderr, "took %ld ns\n", nanoseconds() - start);
  } else if (strcmp(mode, "until") == 0) {
    puts("running");
    fflush(stdout);
    while (access(argv[2], F_OK) != 0) {
      count_up((void*)10);
      usleep(5000);
    }
  } else if (strcmp(mode, "fork") == 0) {
    left(fork() == 0);
    wait(NULL);
  } else {
    for (int i = 0; i < 3; ++i) left(7 + i);
    right(argc);
    join((struct pair){1, -2}, (struct pair){3, argc}, READ | WRITE, 'q');
  }
  return 0;
}
