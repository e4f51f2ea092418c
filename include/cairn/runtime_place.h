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

// A hop count which says that the slot is not the thread's, but the global
// variable at the place's first address.
#define CAIRN_GLOBAL_SLOT (-1)

// Where a search found a process's runtime.
struct cairn_runtime_place {
  uint64_t process;  // A hash of its PID and address space; 0 for none.
  struct cairn_thread_slot slot;  // It points at the runtime's thread state.
  uint32_t runtime;
  uint32_t variant;
  uint64_t addresses[4];  // Up to the runtime.
};
CAIRN_ASSERT_SIZE(cairn_runtime_place, 56);

#endif  // CAIRN_INCLUDE_CAIRN_RUNTIME_PLACE_H_
