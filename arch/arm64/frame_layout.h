#ifndef CAIRN_ARCH_ARM64_FRAME_LAYOUT_H_
#define CAIRN_ARCH_ARM64_FRAME_LAYOUT_H_

// x29 points at a frame record: the caller's x29, then the return address. The
// record may lie anywhere in its frame, so it gives only a lower bound for the
// caller's stack pointer. A return address is 4 bytes past its call.

#include "arm32_frames.h"
#include "bpf/unwind/link_register.h"
#include "registers.h"

// A rule that counts from the stack pointer needs its true value, which follows
// from where the rule says that the frame record is.
CAIRN_INLINE int cairn_arch_prepare_for_rule(struct cairn_walk* walk,
                                             const struct cairn_rule* rule) {
  const uint64_t signal_frame_size = 4688;
  if (!(walk->arch_flags & CAIRN_ARM64_SP_IS_LOWER_BOUND)) return CAIRN_STEPPED;
  walk->arch_flags = 0;
  uint64_t sp = walk->sp;
  if (rule->kind == CAIRN_RULE_SIGNAL) {
    sp = walk->fp - signal_frame_size;
  } else if (rule->kind == CAIRN_RULE_CFA &&
             rule->cfa_register == CAIRN_ARCH_SP) {
    if (rule->fp_saved != CAIRN_SAVED_AT_CFA ||
        rule->return_offset != rule->fp_offset + 8) {
      return CAIRN_STOP_AMBIGUOUS_FRAME;
    }
    sp = walk->fp - rule->fp_offset - rule->cfa_offset;
  }
  if (sp < walk->sp) return CAIRN_STOP_BAD_FRAME;
  walk->sp = sp;
  return CAIRN_STEPPED;
}

// The target of the instruction `code` at `address`, if it is a call.
CAIRN_INLINE uint64_t cairn_arm64_call(uint64_t address, uint32_t code) {
  if (code >> 26 == 0x25) return address + 4 * cairn_signed_field(code, 26);
  return (code & 0xfeff0000) == 0xd63f0000 ? CAIRN_INDIRECT_CALL
                                           : CAIRN_NO_CALL;
}

CAIRN_INLINE struct cairn_return cairn_arch_return(struct cairn_walk_env* env,
                                                   uint64_t address) {
  struct cairn_return found = {address, CAIRN_NO_CALL};
  uint64_t bytes = 0;
  if ((address & 3) == 0 && cairn_read_code(env, address - 8, &bytes)) {
    found.call = cairn_arm64_call(address - 4, bytes >> 32);
  }
  return found;
}

enum cairn_arm64_return_place {
  CAIRN_ARM64_NOT_SEEN,
  CAIRN_ARM64_IN_LINK,
  CAIRN_ARM64_IN_FRAME,
};

// Where the return address is, by what the function does next: a return or the
// setting of x29 needs it in the link register, and a call or a reload shows
// that it was saved.
CAIRN_INLINE int cairn_arm64_look_ahead(struct cairn_walk_env* env,
                                        uint64_t pc) {
  for (int left = 16; left > 0; --left) {
    uint64_t bytes = 0;
    if (!cairn_read_code(env, pc, &bytes)) break;
    const uint32_t code = bytes;
    if (code >> 16 == 0xd65f ||               // ret
        (code & 0xbf8003ff) == 0x910003fd) {  // add or sub x29, sp, #N
      return CAIRN_ARM64_IN_LINK;
    }
    if (cairn_arm64_call(pc, code) != CAIRN_NO_CALL ||
        (code & 0xfe407c00) == 0xa8407800 ||  // ldp xN, x30
        (code & 0xfec0001f) == 0xf840001e) {  // ldr x30
      return CAIRN_ARM64_IN_FRAME;
    }
    if (code >> 16 == 0xd61f || code >> 21 == 0x6a1) break;  // br, brk
    const bool is_jump = code >> 26 == 5;
    pc += is_jump ? 4 * cairn_signed_field(code, 26) : 4;
  }
  return CAIRN_ARM64_NOT_SEEN;
}

CAIRN_INLINE int cairn_arch_step_without_rule(struct cairn_walk_env* env,
                                              struct cairn_walk* walk,
                                              bool keeps_frame_pointer) {
  walk->arch_flags = CAIRN_ARM64_SP_IS_LOWER_BOUND;
  if (walk->fp + CAIRN_ARCH_RED_ZONE == walk->sp) walk->sp = walk->fp;
  uint64_t fp = 0;
  uint64_t pc = 0;
  int stop = keeps_frame_pointer ? cairn_check_frame_pointer(walk, 8)
                                 : CAIRN_STOP_AMBIGUOUS_FRAME;
  if (stop == CAIRN_STEPPED && !(cairn_read_word(env, walk->fp, &fp) &&
                                 cairn_read_word(env, walk->fp + 8, &pc))) {
    stop = CAIRN_STOP_UNREADABLE_STACK;
  }
  pc &= ~walk->signature_mask;
  if (walk->interrupted) {
    uint64_t link = 0;
    if (!cairn_read_link(env, walk, &link)) return CAIRN_STOP_UNREADABLE_STACK;
    const int place = cairn_arm64_look_ahead(env, walk->pc);
    if (place == CAIRN_ARM64_IN_LINK ||
        (place == CAIRN_ARM64_NOT_SEEN &&
         cairn_link_is_callers(walk->pc, cairn_arch_return(env, link),
                               cairn_arch_return(env, pc)))) {
      return cairn_follow_link(walk, link);
    }
  }
  if (stop != CAIRN_STEPPED) return stop;
  // The entry code's record is all zeros.
  if (pc == 0) return CAIRN_STOP_END_OF_CHAIN;
  return cairn_follow_frame_record(walk, pc, walk->fp + 16, fp);
}

CAIRN_INLINE int cairn_arch_step_by_frame_pointer(struct cairn_walk_env* env,
                                                  struct cairn_walk* walk) {
  return walk->is_32_bit ? cairn_arm32_step(env, walk)
                         : cairn_arch_step_without_rule(env, walk, true);
}

#endif  // CAIRN_ARCH_ARM64_FRAME_LAYOUT_H_
