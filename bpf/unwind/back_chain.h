#ifndef CAIRN_BPF_UNWIND_BACK_CHAIN_H_
#define CAIRN_BPF_UNWIND_BACK_CHAIN_H_

// The steps for architectures on which the stack pointer points at the caller's
// stack pointer, and a function saves its return address in its caller's frame.
// Their frame_layout.h includes this last.

#include "bpf/unwind/link_register.h"
#include "registers.h"

// Whether the function that begins at `entry` has a frame by `pc`.
CAIRN_INLINE bool cairn_has_made_frame(struct cairn_walk_env* env,
                                       uint64_t entry, uint64_t pc) {
  const uint64_t longest_prologue = 64;
  if (!cairn_may_share_function(entry, pc)) return false;
  for (uint64_t at = entry; at < pc && at - entry < longest_prologue;
       at += CAIRN_ARCH_CODE_ALIGNMENT) {
    uint64_t code = 0;
    if (cairn_read_code(env, at, &code) && cairn_arch_makes_frame(code)) {
      return true;
    }
  }
  return false;
}

// The link to the caller's frame is checked before anything is read through it.
CAIRN_INLINE int cairn_read_back_chain(struct cairn_walk_env* env, uint64_t sp,
                                       uint64_t* next, uint64_t* pc) {
  if (sp % CAIRN_ARCH_STACK_ALIGNMENT != 0) return CAIRN_STOP_BAD_FRAME;
  if (!cairn_read_word(env, sp, next)) return CAIRN_STOP_UNREADABLE_STACK;
  if (*next == 0) return CAIRN_STOP_END_OF_CHAIN;
  if (*next <= sp || *next - sp < CAIRN_ARCH_SMALLEST_FRAME ||
      *next % CAIRN_ARCH_STACK_ALIGNMENT != 0) {
    return CAIRN_STOP_BAD_FRAME;
  }
  if (!cairn_read_word(env, *next + CAIRN_ARCH_RETURN_OFFSET, pc)) {
    return CAIRN_STOP_UNREADABLE_STACK;
  }
  return *pc == 0 ? CAIRN_STOP_END_OF_CHAIN : CAIRN_STEPPED;
}

CAIRN_INLINE int cairn_arch_step_by_frame_pointer(struct cairn_walk_env* env,
                                                  struct cairn_walk* walk) {
  uint64_t next = walk->sp;
  uint64_t pc = 0;
  const int stop = cairn_read_back_chain(env, walk->sp, &next, &pc);
  uint64_t address = 0;
  if (walk->interrupted && cairn_read_link(env, walk, &address)) {
    const struct cairn_return link = cairn_arch_return(env, address);
    if (cairn_link_is_callers(walk->pc, link, cairn_arch_return(env, pc))) {
      // A leaf can have a frame and still not save its return address.
      if (next > walk->sp && cairn_has_made_frame(env, link.call, walk->pc)) {
        walk->sp = next;
      }
      return cairn_follow_link(walk, address);
    }
  }
  if (stop != CAIRN_STEPPED) return stop;
  walk->sp = next;
  return cairn_follow_link(walk, pc);
}

CAIRN_INLINE int cairn_arch_step_without_rule(struct cairn_walk_env* env,
                                              struct cairn_walk* walk,
                                              bool keeps_frame_pointer) {
  return keeps_frame_pointer ? cairn_arch_step_by_frame_pointer(env, walk)
                             : CAIRN_STOP_AMBIGUOUS_FRAME;
}

// Unwind tables are not followed on these architectures.
CAIRN_INLINE int cairn_arch_prepare_for_rule(struct cairn_walk* walk,
                                             const struct cairn_rule* rule) {
  (void)walk;
  return rule->kind == CAIRN_RULE_CFA ? CAIRN_STOP_UNSUPPORTED_RULE
                                      : CAIRN_STEPPED;
}

#endif  // CAIRN_BPF_UNWIND_BACK_CHAIN_H_
