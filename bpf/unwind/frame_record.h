#ifndef CAIRN_BPF_UNWIND_FRAME_RECORD_H_
#define CAIRN_BPF_UNWIND_FRAME_RECORD_H_

// The checks that every architecture's frame-pointer step shares.

#include "bpf/unwind/primitives.h"

// What stands for a call's target where the code does not give one.
#define CAIRN_NO_CALL 0
#define CAIRN_INDIRECT_CALL 1

// Whether the frame pointer can be this frame's: aligned, and at or above the
// stack pointer. Each step raises that, so a cycle ends.
CAIRN_INLINE int cairn_check_frame_pointer(const struct cairn_walk* walk,
                                           uint64_t alignment) {
  if (walk->fp == 0 && walk->fp_is_from_frame_record) {
    return CAIRN_STOP_END_OF_CHAIN;
  }
  if (walk->fp < walk->sp || (walk->fp & (alignment - 1)) != 0) {
    return CAIRN_STOP_BAD_FRAME;
  }
  return CAIRN_STEPPED;
}

// Moves to the caller that a frame record names.
CAIRN_INLINE int cairn_follow_frame_record(struct cairn_walk* walk, uint64_t pc,
                                           uint64_t sp, uint64_t fp) {
  if (fp == walk->fp) return CAIRN_STOP_BAD_FRAME;
  walk->pc = pc;
  walk->sp = sp;
  walk->fp = fp;
  walk->base_slot = CAIRN_BASE_UNKNOWN;
  walk->interrupted = 0;
  walk->fp_is_from_frame_record = 1;
  return CAIRN_STEPPED;
}

// Reads a 32-bit task's word, on a little-endian machine.
CAIRN_INLINE bool cairn_read_half_word(struct cairn_walk_env* env,
                                       uint64_t address, uint64_t* half) {
  uint64_t word = 0;
  if (!cairn_read_word(env, address & ~7ULL, &word)) return false;
  *half = (uint32_t)(word >> (address & 4) * 8);
  return true;
}

#endif  // CAIRN_BPF_UNWIND_FRAME_RECORD_H_
