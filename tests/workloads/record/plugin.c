// A library for plugin_host. Its two builds have the same layout and frames of
// different sizes, so that one's unwind rules misread the other's stack.

#include "tests/workloads/spin.h"

#ifdef IS_alpha
#define FRAME_WORDS 40
#else
#define FRAME_WORDS 100
#endif

static FRAME void NAMED(work)(void) {
  // Code addresses, for a stale rule to find.
  void* volatile words[FRAME_WORDS];
  for (volatile int i = 0; i < FRAME_WORDS; ++i) {
    words[i] = __builtin_return_address(0);
  }
  SPIN(300000);
  (void)words[0];
}

FRAME void plugin_run(void) { NAMED(work)(); }
