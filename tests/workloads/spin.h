#ifndef CAIRN_TESTS_WORKLOADS_SPIN_H_
#define CAIRN_TESTS_WORKLOADS_SPIN_H_

// Work for the programs that tests profile. It is inlined and has no line
// information of its own, so that samples fall in the function that asks for
// it.

#include <time.h>

#ifdef __clang__
#define WITHOUT_FRAME __attribute__((always_inline, nodebug, unused))
#define FRAME __attribute__((noinline, disable_tail_calls, used))
#else
#define WITHOUT_FRAME __attribute__((always_inline, unused))
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

// NAME_suffix, for a source that is built under several names.
#define NAMED(suffix) NAMED_AFTER(NAME, suffix)
#define NAMED_AFTER(name, suffix) JOINED(name, suffix)
#define JOINED(name, suffix) name##_##suffix

// A chain of multiplications takes the same time wherever its code lies.
#define SPIN(steps)                                  \
  do {                                               \
    unsigned long value_ = 3;                        \
    for (long left_ = (steps); left_ > 0; --left_) { \
      value_ *= value_;                              \
      __asm__ volatile("" : "+r"(value_));           \
    }                                                \
  } while (0)

static inline WITHOUT_FRAME double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// Repeats `statement` until this thread has used that much more CPU time, so
// that a busy machine gives as many samples as an idle one.
#define FOR_CPU_SECONDS(seconds, statement)          \
  do {                                               \
    const double until_ = cpu_seconds() + (seconds); \
    do {                                             \
      statement;                                     \
    } while (cpu_seconds() < until_);                \
  } while (0)

#define SPIN_FOR(seconds) FOR_CPU_SECONDS(seconds, SPIN(300000))

#endif  // CAIRN_TESTS_WORKLOADS_SPIN_H_
