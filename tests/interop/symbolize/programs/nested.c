// `outer` is nothing but `middle`, which is nothing but `inner`.
#include <stdlib.h>
#include <time.h>

volatile unsigned long sink;

static inline __attribute__((always_inline)) void inner(unsigned long n) {
  for (unsigned long i = 0; i < n; ++i) sink += i;
}

static inline __attribute__((always_inline)) void middle(unsigned long n) {
  inner(n);
}

static __attribute__((noinline)) void outer(unsigned long n) {
  middle(n);
  sink = SALT;
}

int main(int argc, char** argv) {
  const double seconds = argc > 1 ? strtod(argv[1], NULL) : 0;
  while (clock() < seconds * CLOCKS_PER_SEC) outer(sink % 2 + 1000000);
  return 0;
}
