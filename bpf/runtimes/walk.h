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

#define CAIRN_RUNTIME_BUFFER 4096
#define CAIRN_MOST_BEFORE_LINES (3ULL * CAIRN_LONGEST_NAME)

// After the above, which they use.
#include "interpreter_state.h"

// Some of the process's memory.
struct cairn_bytes {
  uint64_t address;
  uint64_t size;
};

struct cairn_runtime_walk {
  // Whoever starts a walk sets these, and the definition's process.
  uint64_t thread_pointer;
  uint64_t stack_pointer;
  uint64_t last_saved_register;  // 0 if it is not known.
  uint64_t thread_id;
  struct cairn_runtime_place place;

  struct cairn_runtime_stack stack;
  // What a step found: a frame, the end of a group, or both.
  struct cairn_runtime_frame frame;
  uint32_t has_frame;
  uint32_t definition_size;  // So far.
  uint64_t bytes_defined;    // In this walk.
  uint64_t steps;
  uint64_t earlier_frame;  // For cairn_is_in_cycle.

#define CAIRN_WALK_OF(name, Name, NAME) struct name##_walk name;
  union {
    CAIRN_INTERPRETERS(CAIRN_WALK_OF)
  };

  // See define.h.
  struct cairn_bytes opened;  // What `object` holds.
  struct cairn_bytes found;   // A string's contents.
  struct cairn_bytes sources[CAIRN_SOURCES];
  uint8_t character_shifts[CAIRN_SOURCES];
  struct cairn_definition_part part;

  // A stretch of memory in which several things are expected.
  uint64_t window_start;
  uint64_t window_size;
  uint64_t window[CAIRN_RUNTIME_BUFFER / 8];
  // One thing.
  uint64_t object[CAIRN_RUNTIME_BUFFER / 8];

  struct cairn_definition definition;
  uint8_t definition_bytes[CAIRN_MOST_BEFORE_LINES + CAIRN_LONGEST_LINE_TABLE];
};

// For a CAIRN_LOOP that needs nothing else.
struct cairn_walking {
  struct cairn_runtime_walk* walk;
};

// Whoever includes this defines the next five.

// From the thread's process. On failure `to` is all zeros.
CAIRN_INLINE bool cairn_copy_memory(struct cairn_runtime_walk* walk, void* to,
                                    uint64_t size, uint64_t address);
CAIRN_INLINE bool cairn_is_defined(struct cairn_runtime_walk* walk,
                                   uint64_t key);
// `definition`, and `definition_size` bytes after it.
CAIRN_INLINE bool cairn_send_definition(struct cairn_runtime_walk* walk);
CAIRN_INLINE struct cairn_site* cairn_site_entry(
    struct cairn_runtime_walk* walk, uint64_t hash);
// With absolute addresses. False if nothing has been taught for the process.
CAIRN_INLINE bool cairn_find_taught_place(struct cairn_runtime_walk* walk,
                                          struct cairn_taught_place* place);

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

CAIRN_INLINE bool cairn_is_in_view(const struct cairn_runtime_walk* walk,
                                   uint64_t address, uint64_t size) {
  const uint64_t at = address - walk->window_start;
  return at < walk->window_size && at + size <= walk->window_size;
}

// Brings `size` bytes into the window. A caller's frame mostly lies just below
// its callee's, so it brings the start of their page too.
CAIRN_INLINE bool cairn_view_down_from(struct cairn_runtime_walk* walk,
                                       uint64_t address, uint64_t size) {
  if (cairn_is_in_view(walk, address, size)) return true;
  uint64_t all = size + address % CAIRN_PAGE_SIZE;
  CAIRN_OPAQUE(all);
  if (all > CAIRN_RUNTIME_BUFFER) all = CAIRN_RUNTIME_BUFFER;
  walk->window_start = address + size - all;
  const bool is_read =
      cairn_copy_memory(walk, walk->window, all, walk->window_start);
  walk->window_size = is_read ? all : 0;
  return is_read;
}

// Like cairn_field, of an address in the window.
CAIRN_INLINE uint64_t cairn_viewed(const struct cairn_runtime_walk* walk,
                                   uint64_t address) {
  return cairn_field(walk->window, address - walk->window_start);
}

// One word of a run that is read from low to high; 0 if it cannot be read.
CAIRN_INLINE uint64_t cairn_viewed_upward(struct cairn_runtime_walk* walk,
                                          uint64_t address) {
  if (address - walk->window_start >= walk->window_size) {
    uint64_t size = cairn_rest_of_page(address);
    CAIRN_OPAQUE(size);
    if (size > CAIRN_RUNTIME_BUFFER) size = CAIRN_RUNTIME_BUFFER;
    cairn_copy_memory(walk, walk->window, size, address);
    walk->window_start = address;
    walk->window_size = size;
  }
  return cairn_viewed(walk, address);
}

// For a frame that makes no sense. At the leaf, that is a call which is half
// set up or half over. Returns a cairn_runtime_outcome.
CAIRN_INLINE int cairn_leave_out(struct cairn_runtime_walk* walk,
                                 bool is_leaf) {
  if (!is_leaf) return CAIRN_RUNTIME_BROKEN;
  walk->stack.was_mended = true;
  return CAIRN_RUNTIME_WALKING;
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
