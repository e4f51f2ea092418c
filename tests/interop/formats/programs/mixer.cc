// Mix is too long for clang to inline unprompted. Once a profile says that its
// calls are hot, inlining folds its tests of `mode` away.

#include <cstdio>
#include <cstdlib>

static inline unsigned Scramble(unsigned x) {
  x ^= x << 13;
  x ^= x >> 17;
  return x ^ x << 5;
}

#define ROUND(n) \
  if (mode >> (n) & 1) x = Scramble(x * (2 * (n) + 3)) / (mode + (n) + 1) + x

unsigned Mix(unsigned x, unsigned mode) {
  // clang-format off
  ROUND(0); ROUND(1); ROUND(2); ROUND(3); ROUND(4); ROUND(5); ROUND(6);
  ROUND(7); ROUND(8); ROUND(9); ROUND(10); ROUND(11); ROUND(12); ROUND(13);
  ROUND(14); ROUND(15); ROUND(16); ROUND(17); ROUND(18); ROUND(19);
  // clang-format on
  return x;
}

__attribute__((noinline)) unsigned Heavy(unsigned x, long rounds) {
  for (long i = 0; i < rounds; ++i) {
    x = Scramble(x) % 1000003 + i;
    x = Mix(x, 0x15555);
  }
  return x;
}

__attribute__((noinline)) static unsigned Light(unsigned x, long rounds) {
  for (long i = 0; i < rounds; ++i) {
    x = Scramble(x) + i;
    if (x % 3 == 0) x = Scramble(x + 7) / (x | 1);
  }
  return x;
}

int main(int /*argc*/, char** argv) {
  const long rounds = strtol(argv[1], nullptr, 10);
  printf("%u\n", Heavy(1, rounds) + Light(2, rounds));
}
