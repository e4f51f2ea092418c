#ifndef CAIRN_BPF_UNWIND_LINK_REGISTER_H_
#define CAIRN_BPF_UNWIND_LINK_REGISTER_H_

// For architectures whose calls leave the return address in a register. In an
// interrupted function without unwind information, that register names the
// caller if the function has no frame record, as a leaf or in its prologue.
// Otherwise it is left over from a call that the function itself made.

#include "bpf/unwind/frame_record.h"
#include "bpf/unwind/primitives.h"
#include "registers.h"

// Sign-extends the low `bits` of an instruction's field.
CAIRN_INLINE int64_t cairn_signed_field(uint64_t field, int bits) {
  return (int64_t)(field << (64 - bits)) >> (64 - bits);
}

CAIRN_INLINE bool cairn_may_share_function(uint64_t a, uint64_t b) {
  const uint64_t longest_function = 0x40000;
  return a - b + longest_function < 2 * longest_function;
}

// A return address, with the target of the call before it.
struct cairn_return {
  uint64_t address;
  uint64_t call;
};

// Whether `link` leads to the caller of the function at `pc`. If not, then
// `recorded` does, which is from the innermost frame record.
CAIRN_INLINE bool cairn_link_is_callers(uint64_t pc, struct cairn_return link,
                                        struct cairn_return recorded) {
  const uint64_t longest_leaf = 0x1000;
  if (link.call == CAIRN_NO_CALL || link.address == recorded.address) {
    return false;
  }
  if (!cairn_may_share_function(link.address, pc)) return true;
  if (link.call == CAIRN_INDIRECT_CALL) return recorded.call == CAIRN_NO_CALL;
  if (pc - link.call >= longest_leaf) return false;
  // The call cannot have begun this function if it was made from in between.
  if (link.call < link.address && link.address <= pc) return false;
  if (link.call == pc || recorded.call == CAIRN_NO_CALL) return true;
  // Nor if the recorded call comes closer, or leads who knows where.
  return recorded.call != CAIRN_INDIRECT_CALL &&
         cairn_may_share_function(recorded.call, pc) &&
         (recorded.call <= link.call || recorded.call > pc);
}

CAIRN_INLINE bool cairn_read_link(struct cairn_walk_env* env,
                                  const struct cairn_walk* walk,
                                  uint64_t* link) {
  *link = walk->registers[CAIRN_ARCH_LINK];
  const uint64_t context = walk->signal_context;
  const bool is_read =
      context == 0 ||
      cairn_read_word(env, cairn_arch_signal_slot(context, CAIRN_ARCH_LINK),
                      link);
  *link &= ~walk->signature_mask;
  return is_read;
}

// Moves to the caller of a function that has no frame record.
CAIRN_INLINE int cairn_follow_link(struct cairn_walk* walk, uint64_t link) {
  walk->pc = link;
  walk->base_slot = CAIRN_BASE_UNKNOWN;
  walk->interrupted = 0;
  return CAIRN_STEPPED;
}

#endif  // CAIRN_BPF_UNWIND_LINK_REGISTER_H_
