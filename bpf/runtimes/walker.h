#ifndef CAIRN_BPF_RUNTIMES_WALKER_H_
#define CAIRN_BPF_RUNTIMES_WALKER_H_

// Walks the frames of whichever runtime a thread is running.

#include "bpf/runtimes/list.h"
#include "bpf/runtimes/search.h"
#include "cairn/record.h"

// Where walk->place was good once, for this process.
CAIRN_ROUTINE int cairn_begin_at_place(struct cairn_runtime_walk* walk) {
  if (!walk || walk->place.runtime == CAIRN_RUNTIME_NONE) return false;
  const uint64_t slot = cairn_slot_address(walk);
  const uint64_t pointer = slot == 0 ? 0 : cairn_peek(walk, slot);
  return cairn_may_be_pointer(pointer) && cairn_begin_runtime(walk, pointer);
}

CAIRN_INLINE bool cairn_go_to_taught_place(struct cairn_runtime_walk* walk) {
  struct cairn_taught_place taught;
  if (!cairn_find_taught_place(walk, &taught) || !taught.has_globals)
    return false;
  walk->place.slot.hop_count = CAIRN_GLOBAL_SLOT;
  walk->place.runtime = taught.runtime;
  walk->place.variant = taught.variant;
  walk->place.addresses[0] = taught.numbers[0];
  walk->place.addresses[1] = taught.numbers[1];
  return true;
}

// It tries walk->place first. A new search may find a better one, as when that
// variable is set only while a thread holds the interpreter's lock.
CAIRN_INLINE bool cairn_begin_runtime_walk(struct cairn_runtime_walk* walk) {
  const bool is_found =
      cairn_begin_at_place(walk) ||
      (cairn_go_to_taught_place(walk) && cairn_begin_at_place(walk)) ||
      (cairn_search_runtime(walk) && cairn_begin_at_place(walk));
  walk->stack.runtime = walk->definition.runtime = walk->place.runtime;
  walk->stack.variant = walk->definition.variant = walk->place.variant;
  // A walk that runs out of turns has met a chain with next to no functions.
  walk->stack.outcome =
      is_found ? CAIRN_RUNTIME_BROKEN : CAIRN_RUNTIME_NOT_FOUND;
  walk->definition.kind = CAIRN_RECORD_DEFINITION;
  walk->stack.frame_count = 0;
  walk->window_size = walk->steps = walk->earlier_frame = 0;
  walk->bytes_defined = walk->opened.size = 0;
  return is_found;
}

CAIRN_INLINE void cairn_end_runtime_walk(struct cairn_runtime_walk* walk) {
  if (walk->stack.outcome == CAIRN_RUNTIME_BROKEN) walk->stack.frame_count = 0;
}

// Not every turn gives a frame.
CAIRN_INLINE uint32_t cairn_most_runtime_turns(uint32_t max_depth) {
  return 4 * max_depth + 16;
}

// One turn of a walk. `frames` has room for `max_depth`. False when it is over.
CAIRN_INLINE bool cairn_runtime_turn(struct cairn_runtime_walk* walk,
                                     struct cairn_runtime_frame* frames,
                                     uint64_t max_depth) {
  walk->has_frame = false;
  walk->frame.anchor = CAIRN_GROUP_GOES_ON;
  const int outcome = cairn_step_runtime(walk);
  if (outcome != CAIRN_RUNTIME_WALKING) {
    walk->stack.outcome = outcome;
    return false;
  }
  uint64_t index = walk->stack.frame_count;
  if (walk->has_frame) {
    CAIRN_OPAQUE(index);
    if (index >= max_depth) {
      walk->stack.outcome = CAIRN_RUNTIME_TRUNCATED;
      return false;
    }
    frames[index] = walk->frame;
    walk->stack.frame_count = index + 1;
    return true;
  }
  --index;
  CAIRN_OPAQUE(index);
  if (index < max_depth && frames[index].anchor == CAIRN_GROUP_GOES_ON) {
    frames[index].anchor = walk->frame.anchor;
  }
  return true;
}

#endif  // CAIRN_BPF_RUNTIMES_WALKER_H_
