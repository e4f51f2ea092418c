#ifndef CAIRN_BPF_RUNTIMES_WALK_H_
#define CAIRN_BPF_RUNTIMES_WALK_H_

// The state of a walk of a runtime's frames, and what the walk asks of its
// surroundings. Like the native walker, this folder is freestanding C. It is
// compiled for BPF, and natively for threads that were found asleep.
//
// All that it reads may be forged. So it follows pointers only through
// cairn_copy_memory, and every loop has a bound.

#include <stdbool.h>

#include "bpf/runtimes/routine.h"
#include "cairn/rule_tables.h"
#include "cairn/runtime.h"
#include "cairn/runtime_place.h"
#include "cairn/walk.h"
// After the above, which they use.
#include "bpf/runtimes/python/state.h"

#define CAIRN_RUNTIME_BUFFER 4096

struct cairn_runtime_walk {
  // Whoever starts a walk sets these, and the definition's process.
  uint64_t thread_pointer;
  uint64_t stack_pointer;
  struct cairn_runtime_place place;

  struct cairn_runtime_stack stack;
  // What a step found: a frame, the end of a group, or both.
  struct cairn_runtime_frame frame;
  uint32_t has_frame;
  uint32_t definition_size;  // So far.
  uint64_t bytes_defined;    // In this walk.
  uint64_t steps;
  uint64_t earlier_frame;  // For cairn_is_in_cycle.

  union {
    struct python_walk python;
  };

  // A stretch of memory in which several things are expected.
  uint64_t window_start;
  uint64_t window_size;
  uint64_t window[CAIRN_RUNTIME_BUFFER / 8];
  // One thing.
  uint64_t object[CAIRN_RUNTIME_BUFFER / 8];

  struct cairn_definition definition;
  uint8_t definition_bytes[2 * CAIRN_LONGEST_NAME + CAIRN_LONGEST_LINE_TABLE];
};

// Whoever includes this defines the next three.

// From the thread's process. On failure `to` is all zeros.
CAIRN_INLINE bool cairn_copy_memory(struct cairn_runtime_walk* walk, void* to,
                                    uint64_t size, uint64_t address);
CAIRN_INLINE bool cairn_is_defined(struct cairn_runtime_walk* walk,
                                   uint64_t key);
// `definition`, and `definition_size` bytes after it.
CAIRN_INLINE bool cairn_send_definition(struct cairn_runtime_walk* walk);

// 0 if it cannot be read.
CAIRN_INLINE uint64_t cairn_peek(struct cairn_runtime_walk* walk,
                                 uint64_t address) {
  uint64_t word = 0;
  cairn_copy_memory(walk, &word, sizeof(word), address);
  return word;
}

CAIRN_INLINE uint64_t cairn_rest_of_page(uint64_t address) {
  return CAIRN_PAGE_SIZE - address % CAIRN_PAGE_SIZE;
}

// The bytes of a buffer from `offset` to the end of that word.
CAIRN_INLINE uint64_t cairn_field(const uint64_t* buffer, uint64_t offset) {
  return buffer[offset % CAIRN_RUNTIME_BUFFER / 8] >> offset % 8 * 8;
}

// Call it with each frame's address. It compares them with one that it moves up
// ever more rarely, which finds a cycle of any length.
CAIRN_INLINE bool cairn_is_in_cycle(struct cairn_runtime_walk* walk,
                                    uint64_t frame) {
  if (frame == walk->earlier_frame) return true;
  const uint64_t steps = walk->steps++;
  if ((steps & (steps + 1)) == 0) walk->earlier_frame = frame;
  return false;
}

#endif  // CAIRN_BPF_RUNTIMES_WALK_H_
