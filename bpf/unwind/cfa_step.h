#ifndef CAIRN_BPF_UNWIND_CFA_STEP_H_
#define CAIRN_BPF_UNWIND_CFA_STEP_H_

// One step by a CAIRN_RULE_CFA.

#include "bpf/unwind/primitives.h"
#include "frame_layout.h"
#include "registers.h"

CAIRN_INLINE bool cairn_read_register(struct cairn_walk_env* env,
                                      const struct cairn_walk* walk,
                                      uint64_t number, uint64_t* value) {
  if (number == CAIRN_ARCH_SP || number == CAIRN_ARCH_FP) {
    *value = number == CAIRN_ARCH_SP ? walk->sp : walk->fp;
    return true;
  }
  // Linux 6.1's verifier must see all 64 bits compared.
  __asm__ volatile("" : "+r"(number));
  if (number >= CAIRN_ARCH_REGISTERS) return false;
  uint64_t slot = walk->base_slot;
  if (number == CAIRN_ARCH_BASE && slot != CAIRN_BASE_IN_REGISTER) {
    if (slot == CAIRN_BASE_UNKNOWN) return false;
  } else if (number != CAIRN_ARCH_BASE && !walk->interrupted) {
    return false;
  } else if (walk->signal_context != 0) {
    slot = cairn_arch_signal_slot(walk->signal_context, number);
  } else {
    *value = walk->registers[number];
    return true;
  }
  return cairn_read_word(env, slot, value);
}

// The lowest address that a step may read. Memory below the stack pointer is
// not the frame's, except for its red zone.
CAIRN_INLINE uint64_t cairn_frame_floor(const struct cairn_walk* walk) {
  return walk->sp - (walk->interrupted ? CAIRN_ARCH_RED_ZONE
                                       : CAIRN_ARCH_LASTING_RED_ZONE);
}

// Of another stack, nothing is known but that null pointers are not in it.
#define CAIRN_FLOOR_OF_ANY_STACK 4096

CAIRN_INLINE int cairn_read_slot(struct cairn_walk_env* env, uint64_t floor,
                                 uint64_t slot, uint64_t* value) {
  if (slot < floor || (slot & 7) != 0) return CAIRN_STOP_BAD_FRAME;
  return cairn_read_word(env, slot, value) ? CAIRN_STEPPED
                                           : CAIRN_STOP_UNREADABLE_STACK;
}

CAIRN_INLINE int cairn_find_cfa(struct cairn_walk_env* env,
                                const struct cairn_walk* walk,
                                const struct cairn_rule* rule, uint64_t* cfa) {
  // Userspace follows every register.
  if (!cairn_read_register(env, walk, rule->cfa_register, cfa)) {
    return CAIRN_STOP_RULE_NOT_LOADED;
  }
  *cfa += rule->cfa_offset;
  if (rule->cfa_loads == 0) return CAIRN_STEPPED;
  int stop = cairn_read_slot(env, CAIRN_FLOOR_OF_ANY_STACK, *cfa, cfa);
  *cfa += rule->cfa_addend;
  if (stop != CAIRN_STEPPED || rule->cfa_loads == 1) return stop;
  stop = cairn_read_slot(env, CAIRN_FLOOR_OF_ANY_STACK, *cfa, cfa);
  *cfa += rule->cfa_second_addend;
  return stop;
}

CAIRN_INLINE int cairn_find_caller_fp(struct cairn_walk_env* env,
                                      const struct cairn_walk* walk,
                                      const struct cairn_rule* rule,
                                      uint64_t floor, uint64_t cfa,
                                      uint64_t* fp) {
  *fp = walk->fp;
  uint64_t origin = cfa;
  if (rule->fp_saved == CAIRN_SAVED_UNCHANGED) return CAIRN_STEPPED;
  if (rule->fp_saved == CAIRN_SAVED_AT_OWN_FP) {
    if (*fp + CAIRN_ARCH_RED_ZONE < walk->sp || *fp >= cfa) {
      return CAIRN_STEPPED;
    }
    origin = *fp;
  } else if (rule->fp_saved != CAIRN_SAVED_AT_CFA) {
    *fp = 0;
    return CAIRN_STEPPED;
  }
  const uint64_t slot = origin + rule->fp_offset;
  const int stop = cairn_read_slot(env, floor, slot, fp);
  // A frame record that points at itself is none.
  return stop == CAIRN_STEPPED && *fp == slot ? CAIRN_STOP_BAD_FRAME : stop;
}

CAIRN_INLINE int cairn_find_return_address(struct cairn_walk_env* env,
                                           const struct cairn_walk* walk,
                                           const struct cairn_rule* rule,
                                           uint64_t floor, uint64_t cfa,
                                           uint64_t* pc) {
  if (rule->return_saved == CAIRN_SAVED_AT_CFA) {
    return cairn_read_slot(env, floor, cfa + rule->return_offset, pc);
  }
  if (rule->return_saved != CAIRN_SAVED_IN_REGISTER) {
    return CAIRN_STOP_UNSUPPORTED_RULE;
  }
  return cairn_read_register(env, walk, rule->return_offset, pc)
             ? CAIRN_STEPPED
             : CAIRN_STOP_RULE_NOT_LOADED;
}

// A fiber's first function is given a return address of 0. Zeros are also what
// a wrong step most often finds, so the frame must look like a true one.
CAIRN_INLINE bool cairn_is_first_frame(const struct cairn_walk* walk,
                                       uint64_t cfa, uint64_t pc) {
  return pc == 0 && cfa % 16 == 0 && cfa > walk->sp + 8 &&
         !walk->fp_is_from_frame_record;
}

CAIRN_INLINE int cairn_step_by_cfa(struct cairn_walk_env* env,
                                   struct cairn_walk* walk,
                                   const struct cairn_rule* rule) {
  uint64_t cfa = 0;
  uint64_t fp = 0;
  uint64_t pc = 0;
  int stop = cairn_find_cfa(env, walk, rule, &cfa);
  if (stop != CAIRN_STEPPED) return stop;
  uint64_t floor = cairn_frame_floor(walk);
  // Only a frame that has not made a call can be empty. A lower CFA is on
  // another stack, if the rule got it from somewhere else.
  if (cfa + walk->interrupted <= walk->sp) {
    if (cfa == walk->sp ||
        (rule->cfa_register == CAIRN_ARCH_SP && rule->cfa_loads == 0)) {
      return CAIRN_STOP_BAD_FRAME;
    }
    floor = CAIRN_FLOOR_OF_ANY_STACK;
    // A cycle must go down somewhere, and then does so again.
    if (cfa == walk->last_lower_sp) return CAIRN_STOP_BAD_FRAME;
    walk->last_lower_sp = cfa;
  }
  stop = cairn_find_caller_fp(env, walk, rule, floor, cfa, &fp);
  if (stop != CAIRN_STEPPED) return stop;
  stop = cairn_find_return_address(env, walk, rule, floor, cfa, &pc);
  if (stop != CAIRN_STEPPED) return stop;
  if (cairn_is_first_frame(walk, cfa, pc)) {
    return CAIRN_STOP_COMPLETE;
  }

  if (rule->base_saved == CAIRN_SAVED_AT_CFA) {
    walk->base_slot = (cfa + rule->base_offset) & ~7ULL;
  } else if (rule->base_saved != CAIRN_SAVED_UNCHANGED) {
    walk->base_slot = CAIRN_BASE_UNKNOWN;
  }
  walk->pc = pc;
  walk->sp = cfa;
  walk->fp = fp;
  walk->interrupted = 0;
  walk->fp_is_from_frame_record = 0;
  return CAIRN_STEPPED;
}

#endif  // CAIRN_BPF_UNWIND_CFA_STEP_H_
