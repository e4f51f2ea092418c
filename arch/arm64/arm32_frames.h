#ifndef CAIRN_ARCH_ARM64_ARM32_FRAMES_H_
#define CAIRN_ARCH_ARM64_ARM32_FRAMES_H_

// A 32-bit task's frames. A frame record is the caller's frame pointer and then
// the return address. clang's frame pointer is at the first word and gcc's at
// the second, except in a leaf, where gcc saves only the first. ARM code keeps
// its frame pointer in r11 and Thumb code in r7, so the walk carries both.
//
// A return address into Thumb code has bit 0 set. Without that bit, it is 4
// bytes past its call, or 2 past Thumb's call through a register.

#include "bpf/unwind/link_register.h"
#include "registers.h"

CAIRN_INLINE uint64_t cairn_thumb_call_before(uint32_t next, uint32_t code) {
  const uint32_t first = code & 0xffff;
  const uint32_t second = code >> 16;
  if ((second & 0xff87) == 0x4780) return CAIRN_INDIRECT_CALL;
  if ((code & 0xc000f800) != 0xc000f000) return CAIRN_NO_CALL;
  // bl or blx. The distance's two bits after the sign are stored scrambled.
  const uint32_t sign = first >> 10 & 1;
  const uint32_t high = (~second >> 12 & 2) | (~second >> 11 & 1);
  const uint32_t halfwords = sign << 23 | (high ^ sign * 3) << 21 |
                             (first & 0x3ff) << 11 | (second & 0x7ff);
  const uint32_t target = next + 2 * cairn_signed_field(halfwords, 24);
  const bool enters_arm_code = (second & 0x1000) == 0;
  return enters_arm_code ? target & ~3U : target;
}

CAIRN_INLINE struct cairn_return cairn_arm32_return(struct cairn_walk_env* env,
                                                    uint32_t address) {
  struct cairn_return found = {address, CAIRN_NO_CALL};
  const uint32_t next = address & ~1U;
  uint64_t bytes = 0;
  if ((address & 3) == 2 || !cairn_read_code(env, next - 8, &bytes)) {
    return found;
  }
  const uint32_t code = bytes >> 32;
  if (address & 1) {
    found.call = cairn_thumb_call_before(next, code);
  } else if ((code & 0x0ffffff0) == 0x012fff30) {
    found.call = CAIRN_INDIRECT_CALL;
  } else if ((code >> 24 & 15) == 0xb || code >> 24 == 0xfa) {  // bl, blx
    found.call = (uint32_t)(next + 4 + 4 * cairn_signed_field(code, 24));
  }
  return found;
}

CAIRN_INLINE bool cairn_arm32_is_next_frame(uint64_t word, uint64_t fp) {
  const uint64_t largest_frame = 8 << 20;
  return word > fp && word - fp <= largest_frame && (word & 3) == 0;
}

struct cairn_arm32_record {
  uint64_t fp;
  struct cairn_return caller;
  uint64_t end;
};

// Tells the two layouts apart by which word is a plausible next frame. Code can
// lie just above a stack, and the outermost frame has no next, so a word that
// is taken for a return address must also follow a call.
CAIRN_INLINE int cairn_arm32_read_record(struct cairn_walk_env* env,
                                         const struct cairn_walk* walk,
                                         struct cairn_arm32_record* record) {
  const uint64_t fp = walk->fp;
  const int stop = cairn_check_frame_pointer(walk, 4);
  if (stop != CAIRN_STEPPED) return stop;
  uint64_t word = 0;
  uint64_t other = 0;
  if (!cairn_read_half_word(env, fp, &word)) return CAIRN_STOP_UNREADABLE_STACK;
  record->caller = cairn_arm32_return(env, word);
  const bool is_from_gcc = record->caller.call != CAIRN_NO_CALL &&
                           fp > walk->sp &&
                           cairn_read_half_word(env, fp - 4, &other) &&
                           (cairn_arm32_is_next_frame(other, fp) ||
                            !cairn_arm32_is_next_frame(word, fp));
  record->fp = is_from_gcc ? other : word;
  record->end = is_from_gcc ? fp + 4 : fp + 8;
  if (is_from_gcc) return CAIRN_STEPPED;
  if (!cairn_read_half_word(env, fp + 4, &other)) {
    return CAIRN_STOP_UNREADABLE_STACK;
  }
  record->caller = cairn_arm32_return(env, other);
  return record->caller.call == CAIRN_NO_CALL ? CAIRN_STOP_BAD_FRAME
                                              : CAIRN_STEPPED;
}

// Whether the record can be that of the function which `link` is in.
CAIRN_INLINE bool cairn_arm32_is_record_of(struct cairn_arm32_record record,
                                           uint64_t link) {
  const uint64_t call = record.caller.call;
  return call == CAIRN_INDIRECT_CALL ||
         (call != CAIRN_NO_CALL &&
          (call < link || !cairn_may_share_function(call, link)));
}

CAIRN_INLINE int cairn_arm32_step(struct cairn_walk_env* env,
                                  struct cairn_walk* walk) {
  const bool in_thumb = walk->arch_flags & CAIRN_ARM32_IN_THUMB;
  uint64_t* registers = walk->registers;
  walk->fp = (uint32_t)(in_thumb ? registers[CAIRN_ARM32_THUMB_FP]
                                 : registers[CAIRN_ARM32_FP]);
  struct cairn_arm32_record record = {0, {0, CAIRN_NO_CALL}, 0};
  int stop = cairn_arm32_read_record(env, walk, &record);
  if (walk->interrupted) {
    const struct cairn_return link =
        cairn_arm32_return(env, registers[CAIRN_ARM32_LINK]);
    if (cairn_link_is_callers(walk->pc, link, record.caller)) {
      const bool is_gcc_leaf = !in_thumb &&
                               cairn_arm32_is_next_frame(record.fp, walk->fp) &&
                               record.end == walk->fp + 8 &&
                               !cairn_arm32_is_record_of(record, link.address);
      if (!is_gcc_leaf) record.fp = walk->fp;
      record.caller = link;
      record.end = walk->sp;
      stop = CAIRN_STEPPED;
    }
  }
  if (stop != CAIRN_STEPPED) return stop;
  if (in_thumb) {
    registers[CAIRN_ARM32_THUMB_FP] = record.fp;
  } else {
    registers[CAIRN_ARM32_FP] = record.fp;
  }
  walk->arch_flags = record.caller.address & CAIRN_ARM32_IN_THUMB;
  walk->sp = record.end;
  // A frame pointer of the other mode may be zero just because it is unused.
  walk->fp_is_from_frame_record = walk->arch_flags == in_thumb;
  return cairn_follow_link(walk, record.caller.address & ~1ULL);
}

#endif  // CAIRN_ARCH_ARM64_ARM32_FRAMES_H_
