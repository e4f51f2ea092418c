#ifndef CAIRN_BPF_PLAIN_FRAMES_H_
#define CAIRN_BPF_PLAIN_FRAMES_H_

// A short cut for nearly every 64-bit frame that has made a call. It goes on
// while the window and the recent rules suffice, and leaves any frame that is
// in doubt to cairn_step. It makes no call, which with the kernel's mitigations
// costs several times what a frame does.
//
// A rule is plain if the CFA is the stack or frame pointer plus a little, and
// registers are either unchanged or saved just below the CFA.

#include "bpf/runtime_stack.h"
#include "bpf/state.h"
#include "bpf/unwind/walker.h"
#include "bpf/walk_env.h"

// The verifier checks each turn of the loop.
#define MOST_PLAIN_FRAMES 32

// `slot` is a multiple of 8.
CAIRN_INLINE bool read_own_slot(struct cairn_scratch* scratch, uint64_t sp,
                                uint64_t slot, uint64_t* word) {
  struct cairn_walk_env env = {scratch, NULL, true};
  return slot >= sp && cairn_read_word(&env, slot, word);
}

// After false, `next` is spoilt.
CAIRN_INLINE bool step_by_plain_rule(struct cairn_scratch* scratch,
                                     struct cairn_walk* next) {
  const uint64_t call = next->pc - 1;
  const struct cairn_recent_rule* rule = recent_rule_at(scratch, call);
  if (rule->key != (call ^ scratch->rule_owner) || rule->cfa_offset == 0) {
    return false;
  }
  const uint64_t sp = next->sp;
  const uint64_t cfa =
      (rule->cfa_is_from_fp ? next->fp : sp) + rule->cfa_offset;
  if (cfa % 8 != 0 ||
      !read_own_slot(scratch, sp, cfa - 8ULL * rule->return_depth, &next->pc)) {
    return false;
  }
  const uint64_t fp_slot = cfa - 8ULL * rule->fp_depth;
  if (rule->fp_depth != 0 && (!read_own_slot(scratch, sp, fp_slot, &next->fp) ||
                              next->fp == fp_slot)) {
    return false;
  }
  if (!cairn_accept_pc(next)) return false;
  if (rule->base_depth != 0) {
    scratch->walk.base_slot = cfa - 8ULL * rule->base_depth;
  }
  next->sp = cfa;
  return true;
}

CAIRN_INLINE bool step_by_plain_record(struct cairn_scratch* scratch,
                                       struct cairn_walk* next) {
  struct cairn_walk_env env = {scratch, NULL, true};
  return cairn_arch_step_by_frame_pointer(&env, next) == CAIRN_STEPPED &&
         cairn_accept_pc(next);
}

CAIRN_INLINE void walk_while_plain(struct cairn_scratch* scratch,
                                   bool use_rules) {
  struct cairn_walk* walk = &scratch->walk;
  if (walk->interrupted || walk->is_32_bit || walk->probed_return_count ||
      (use_rules && walk->arch_flags)) {
    return;
  }
  uint64_t* frames = scratch->sample.frames;
#pragma nounroll
  for (int left = MOST_PLAIN_FRAMES; left > 0; --left) {
    // Read anew, since Linux 6.1 loses the bounds of a spilled register.
    uint64_t place = scratch->sample.head.user_frames;
    barrier_var(place);
    if (place >= settings.max_depth) break;
    // These count only once user_frames does.
    frames[place] = walk->pc;
    keep_stack_pointer(scratch, place, walk->sp);
    struct cairn_walk next = {.pc = walk->pc,
                              .sp = walk->sp,
                              .fp = walk->fp,
                              .signature_mask = walk->signature_mask};
    if (use_rules ? !step_by_plain_rule(scratch, &next)
                  : !step_by_plain_record(scratch, &next)) {
      break;
    }
    scratch->sample.head.user_frames = place + 1;
    walk->pc = next.pc;
    walk->sp = next.sp;
    walk->fp = next.fp;
    walk->fp_is_from_frame_record = next.fp_is_from_frame_record;
  }
}

// A loop for each mode, so that neither carries the other's state.
CAIRN_INLINE void walk_plain_frames(struct cairn_scratch* scratch) {
  if (settings.use_unwind_rules) {
    walk_while_plain(scratch, true);
  } else {
    walk_while_plain(scratch, false);
  }
}

#endif  // CAIRN_BPF_PLAIN_FRAMES_H_
