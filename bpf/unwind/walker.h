#ifndef CAIRN_BPF_UNWIND_WALKER_H_
#define CAIRN_BPF_UNWIND_WALKER_H_

// The stack walker, as a step from a frame to its caller's. It is freestanding
// C, compiled both for BPF and natively. The headers without a folder are the
// architecture's, from arch/.

#include "bpf/unwind/cfa_step.h"
#include "bpf/unwind/primitives.h"
#include "cairn/walk.h"
#include "frame_layout.h"

CAIRN_INLINE int cairn_step_over_signal(struct cairn_walk_env* env,
                                        struct cairn_walk* walk) {
  const uint64_t context = walk->sp;
  if ((context & 7) != 0) return CAIRN_STOP_BAD_FRAME;
  if (!cairn_read_word(env, cairn_arch_signal_slot(context, CAIRN_ARCH_FP),
                       &walk->fp) ||
      !cairn_read_word(env, cairn_arch_signal_slot(context, CAIRN_ARCH_SP),
                       &walk->sp) ||
      !cairn_read_word(env, cairn_arch_signal_slot(context, CAIRN_ARCH_PC),
                       &walk->pc)) {
    return CAIRN_STOP_UNREADABLE_STACK;
  }
  walk->signal_context = context;
  walk->base_slot = CAIRN_BASE_IN_REGISTER;
  walk->interrupted = 1;
  walk->fp_is_from_frame_record = 0;
  return CAIRN_STEPPED;
}

CAIRN_INLINE int cairn_step_by_rule(struct cairn_walk_env* env,
                                    struct cairn_walk* walk, uint64_t* frame) {
  // A call can be its function's last instruction, so look just before where it
  // returns to.
  const struct cairn_rule* rule =
      cairn_find_rule(env, walk->pc - !walk->interrupted);
  if (!rule) return CAIRN_STOP_RULE_NOT_LOADED;
  const int stop = cairn_arch_prepare_for_rule(walk, rule);
  if (stop != CAIRN_STEPPED) return stop;
  switch (rule->kind) {
    case CAIRN_RULE_CFA:
      return cairn_step_by_cfa(env, walk, rule);
    case CAIRN_RULE_SIGNAL:
      return cairn_step_over_signal(env, walk);
    case CAIRN_RULE_STOP:
      if (rule->is_planted) *frame |= CAIRN_FRAME_EXACT;
      return rule->stop_reason ? rule->stop_reason
                               : (int)CAIRN_STOP_UNSUPPORTED_RULE;
    case CAIRN_RULE_STACK_SWITCH:
      if (walk->fp != 0) walk->sp = walk->fp;
      return cairn_arch_step_by_frame_pointer(env, walk);
    case CAIRN_RULE_FRAMELESS_SWITCH:
      if (walk->fp < CAIRN_FLOOR_OF_ANY_STACK) return CAIRN_STOP_BAD_FRAME;
      // The stack is copied from here.
      walk->sp = walk->fp - CAIRN_LARGEST_SWITCHING_FRAME;
      return CAIRN_STOP_RULE_NOT_LOADED;
    default:
      return cairn_arch_step_without_rule(
          env, walk, rule->kind == CAIRN_RULE_FRAME_POINTER);
  }
}

// Takes the signature off a return address, and checks that it can be one.
CAIRN_INLINE bool cairn_accept_pc(struct cairn_walk* walk) {
  walk->pc &= ~walk->signature_mask;
  return walk->pc >= CAIRN_PAGE_SIZE && walk->pc < CAIRN_FRAME_EXACT;
}

// Call it before each cairn_step. If a return probe has replaced this frame's
// return address, it puts the true one back.
CAIRN_INLINE void cairn_undo_return_probe(struct cairn_walk* walk) {
  if (walk->probed_return_count == 0 || walk->pc != walk->return_trampoline) {
    return;
  }
  for (uint32_t i = 0; i < CAIRN_MAX_PROBED_RETURNS; ++i) {
    if (i >= walk->probed_return_count) return;
    // Lower ones are passed already, or were left by longjmp.
    if (walk->probed_returns[i].sp >= walk->sp) {
      walk->pc = walk->probed_returns[i].pc & ~walk->signature_mask;
      return;
    }
  }
}

// Writes the current frame as a record holds it, and moves to its caller.
CAIRN_INLINE int cairn_step(struct cairn_walk_env* env, struct cairn_walk* walk,
                            bool use_rules, uint64_t* frame) {
  *frame = walk->interrupted ? walk->pc | CAIRN_FRAME_EXACT : walk->pc;
  const int stop = use_rules && !walk->is_32_bit
                       ? cairn_step_by_rule(env, walk, frame)
                       : cairn_arch_step_by_frame_pointer(env, walk);
  if (stop != CAIRN_STEPPED) return stop;
  // That was a signal trampoline, which no call precedes.
  if (walk->interrupted) *frame |= CAIRN_FRAME_EXACT;
  return cairn_accept_pc(walk) ? CAIRN_STEPPED : CAIRN_STOP_UNMAPPED_ADDRESS;
}

#endif  // CAIRN_BPF_UNWIND_WALKER_H_
