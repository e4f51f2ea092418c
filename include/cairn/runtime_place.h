#ifndef CAIRN_INCLUDE_CAIRN_RUNTIME_PLACE_H_
#define CAIRN_INCLUDE_CAIRN_RUNTIME_PLACE_H_

#include "cairn/layout.h"

// The way from the thread pointer to a word of a thread's own storage. It is
// the same in every thread of a process.
struct cairn_thread_slot {
  // Each hop adds its offset, and goes where the word there points.
  int16_t hop_count;
  int16_t hops[2];
  int16_t offset;
};
CAIRN_ASSERT_SIZE(cairn_thread_slot, 8);

// Where a search found a process's runtime.
struct cairn_runtime_place {
  uint64_t process;  // A hash of its PID and address space; 0 for none.
  struct cairn_thread_slot slot;  // It points at the runtime's thread state.
  uint32_t runtime;
  uint32_t variant;
  uint64_t types[4];  // Addresses that the runtime checks its objects against.
};
CAIRN_ASSERT_SIZE(cairn_runtime_place, 56);

#endif  // CAIRN_INCLUDE_CAIRN_RUNTIME_PLACE_H_
