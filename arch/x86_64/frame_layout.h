#ifndef CAIRN_ARCH_X86_64_FRAME_LAYOUT_H_
#define CAIRN_ARCH_X86_64_FRAME_LAYOUT_H_

// The frame pointer points at the caller's, and the return address is the next
// word. Calls vary in length, and the byte before a return address is the last
// of its call. i386 is the same with 4-byte words.

#include "bpf/unwind/frame_record.h"
#include "bpf/unwind/primitives.h"

CAIRN_INLINE int cairn_arch_step_by_frame_pointer(struct cairn_walk_env* env,
                                                  struct cairn_walk* walk) {
  const uint64_t word = walk->is_32_bit ? 4 : 8;
  const int stop = cairn_check_frame_pointer(walk, word);
  if (stop != CAIRN_STEPPED) return stop;
  uint64_t fp = 0;
  uint64_t pc = 0;
  const bool readable = walk->is_32_bit
                            ? cairn_read_half_word(env, walk->fp, &fp) &&
                                  cairn_read_half_word(env, walk->fp + 4, &pc)
                            : cairn_read_word(env, walk->fp, &fp) &&
                                  cairn_read_word(env, walk->fp + 8, &pc);
  if (!readable) return CAIRN_STOP_UNREADABLE_STACK;
  return cairn_follow_frame_record(walk, pc, walk->fp + 2 * word, fp);
}

// Where the kernel saved a register for a signal handler. `context` is the
// stack pointer in the trampoline: a ucontext_t, whose registers start at 40.
CAIRN_INLINE uint64_t cairn_arch_signal_slot(uint64_t context,
                                             uint64_t number) {
  // A hex digit for each DWARF number: its place in struct sigcontext.
  const uint64_t places = 0x76543210fa89becdULL;
  return context + 40 + 8 * (number < 16 ? places >> 4 * number & 15 : 16);
}

// A CFA rule with a stop reason is clone's, whose result is 0 in the new task.
CAIRN_INLINE int cairn_arch_prepare_for_rule(struct cairn_walk* walk,
                                             const struct cairn_rule* rule) {
  return rule->kind == CAIRN_RULE_CFA && rule->stop_reason != 0 &&
                 walk->interrupted && walk->signal_context == 0 &&
                 walk->registers[0] == 0
             ? rule->stop_reason
             : (int)CAIRN_STEPPED;
}

// The target of the call that would return to `address`.
CAIRN_INLINE uint64_t cairn_x86_call_before(struct cairn_walk_env* env,
                                            uint64_t address) {
  uint64_t code = 0;
  if (!cairn_read_code(env, address - 8, &code)) return CAIRN_NO_CALL;
  if ((uint8_t)(code >> 24) == 0xe8) return address + (int32_t)(code >> 32);
  // Opcode ff with 2 in ModRM's middle field, in its lengths of 2, 3, 4, 6, 7.
  const bool indirect =
      (code >> 48 & 0x38ff) == 0x10ff || (code >> 40 & 0xb8ff) == 0x10ff ||
      (code >> 32 & 0xffff) == 0x54ff || (code >> 16 & 0x78ff) == 0x10ff ||
      (code >> 8 & 0x7fff) == 0x14ff;
  return indirect ? CAIRN_INDIRECT_CALL : CAIRN_NO_CALL;
}

// Whether a call to `target` may be the one that began the function at `pc`.
CAIRN_INLINE bool cairn_x86_may_enter(uint64_t target, uint64_t pc) {
  return target == CAIRN_INDIRECT_CALL ||
         (target != CAIRN_NO_CALL && pc - target < 0x10000);
}

// Steps from code that has no unwind information. A frame that made a call has
// its frame record, if it ever does. One that was interrupted may not have it
// yet or any more, and then the frame pointer would skip its caller.
CAIRN_INLINE int cairn_arch_step_without_rule(struct cairn_walk_env* env,
                                              struct cairn_walk* walk,
                                              bool keeps_frame_pointer) {
  if (walk->interrupted && walk->fp != walk->sp) {
    uint64_t code = 0;
    uint64_t top = 0;
    if ((walk->sp & 7) != 0 || !cairn_read_code(env, walk->pc, &code) ||
        !cairn_read_word(env, walk->sp, &top)) {
      return CAIRN_STOP_AMBIGUOUS_FRAME;
    }
    uint64_t slot = walk->sp;
    const uint32_t three_bytes = code & 0xffffff;
    const bool at_mov_rsp_to_rbp =
        top == walk->fp && (three_bytes == 0xe58948 || three_bytes == 0xec8b48);
    if (at_mov_rsp_to_rbp) {
      slot += 8;
      if (!cairn_read_word(env, slot, &top)) return CAIRN_STOP_UNREADABLE_STACK;
    }
    const uint64_t target = cairn_x86_call_before(env, top);
    const bool at_ret = (uint8_t)code == 0xc3;
    const bool at_entry = target == walk->pc ||
                          (target != CAIRN_NO_CALL &&
                           ((uint32_t)code == 0xfa1e0ff3 ||  // endbr64
                            ((uint8_t)code == 0x55 && keeps_frame_pointer)));
    if (at_mov_rsp_to_rbp || at_ret || at_entry) {
      walk->pc = top;
      walk->sp = slot + 8;
      walk->interrupted = 0;
      return CAIRN_STEPPED;
    }
    if (cairn_x86_may_enter(target, walk->pc)) {
      // It is a leftover if the frame record's own call comes closer.
      uint64_t recorded = 0;
      if (cairn_check_frame_pointer(walk, 8) != CAIRN_STEPPED ||
          !cairn_read_word(env, walk->fp + 8, &recorded)) {
        return CAIRN_STOP_AMBIGUOUS_FRAME;
      }
      const uint64_t own = cairn_x86_call_before(env, recorded);
      if (target == CAIRN_INDIRECT_CALL || own <= target || own > walk->pc) {
        return CAIRN_STOP_AMBIGUOUS_FRAME;
      }
    }
  }
  return keeps_frame_pointer ? cairn_arch_step_by_frame_pointer(env, walk)
                             : CAIRN_STOP_AMBIGUOUS_FRAME;
}

#endif  // CAIRN_ARCH_X86_64_FRAME_LAYOUT_H_
