#ifndef CAIRN_BPF_RUNTIMES_LIST_H_
#define CAIRN_BPF_RUNTIMES_LIST_H_

// The runtimes that BPF knows. Each has these three functions.

#include "bpf/runtimes/python/frames.h"
#include "bpf/runtimes/walk.h"

// The runtime whose thread state `pointer` leads to. That fills in the variant
// and the types of walk->place.
CAIRN_INLINE uint32_t cairn_recognize_runtime(struct cairn_runtime_walk* walk,
                                              uint64_t pointer) {
  if (python_recognize(walk, pointer)) return CAIRN_RUNTIME_PYTHON;
  return CAIRN_RUNTIME_NONE;
}

// Goes to the leaf. False if `pointer` does not lead to this thread's state.
CAIRN_INLINE bool cairn_begin_runtime(struct cairn_runtime_walk* walk,
                                      uint64_t pointer) {
  return walk->place.runtime == CAIRN_RUNTIME_PYTHON &&
         python_begin(walk, pointer);
}

// Fills in walk->frame and walk->has_frame. Returns a cairn_runtime_outcome.
CAIRN_INLINE int cairn_step_runtime(struct cairn_runtime_walk* walk) {
  if (walk->place.runtime == CAIRN_RUNTIME_PYTHON) return python_step(walk);
  return CAIRN_RUNTIME_BROKEN;
}

#endif  // CAIRN_BPF_RUNTIMES_LIST_H_
