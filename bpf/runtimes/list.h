#ifndef CAIRN_BPF_RUNTIMES_LIST_H_
#define CAIRN_BPF_RUNTIMES_LIST_H_

// Calls the interpreter that a walk is of. Each has these three functions in
// its frames.h.

#include "bpf/runtimes/walk.h"
#include "interpreter_frames.h"

// The runtime whose thread state is at walk->opened, which fills in the variant
// and addresses of walk->place. The state's first bytes are in walk->object,
// and a runtime that says no leaves them there.
CAIRN_INLINE uint32_t cairn_recognize_runtime(struct cairn_runtime_walk* walk) {
#define CAIRN_RECOGNIZE(name, Name, NAME) \
  if (name##_recognize(walk)) return CAIRN_RUNTIME_##NAME;
  CAIRN_INTERPRETERS(CAIRN_RECOGNIZE)
  return CAIRN_RUNTIME_NONE;
}

// Goes to the leaf. False if `pointer` does not lead to this thread's state.
CAIRN_INLINE bool cairn_begin_runtime(struct cairn_runtime_walk* walk,
                                      uint64_t pointer) {
#define CAIRN_BEGIN(name, Name, NAME)              \
  if (walk->place.runtime == CAIRN_RUNTIME_##NAME) \
    return name##_begin(walk, pointer);
  CAIRN_INTERPRETERS(CAIRN_BEGIN)
  return false;
}

// Fills in walk->frame and walk->has_frame. Returns a cairn_runtime_outcome.
CAIRN_INLINE int cairn_step_runtime(struct cairn_runtime_walk* walk) {
#define CAIRN_STEP(name, Name, NAME) \
  if (walk->place.runtime == CAIRN_RUNTIME_##NAME) return name##_step(walk);
  CAIRN_INTERPRETERS(CAIRN_STEP)
  return CAIRN_RUNTIME_BROKEN;
}

#endif  // CAIRN_BPF_RUNTIMES_LIST_H_
