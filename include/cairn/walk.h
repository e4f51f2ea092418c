#ifndef CAIRN_INCLUDE_CAIRN_WALK_H_
#define CAIRN_INCLUDE_CAIRN_WALK_H_

#include "cairn/layout.h"

#define CAIRN_MAX_REGISTERS 34
#define CAIRN_MAX_USER_FRAMES 16384

// No larger than any supported machine's pages.
#define CAIRN_PAGE_SIZE 4096

// The walker gives each frame as one word: its address, with this bit set if
// that is not a return address.
#define CAIRN_FRAME_EXACT (1ULL << 63)

// Values of cairn_walk.base_slot that are not addresses.
#define CAIRN_BASE_UNKNOWN 0
#define CAIRN_BASE_IN_REGISTER 1

#define CAIRN_MAX_PROBED_RETURNS 32

// A call whose return address a return probe (uretprobe) has taken away.
struct cairn_probed_return {
  uint64_t sp;  // The caller's.
  uint64_t pc;
};
CAIRN_ASSERT_SIZE(cairn_probed_return, 16);

// Where a walk of a user stack stands: one frame's registers.
struct cairn_walk {
  uint64_t pc;
  uint64_t sp;
  uint64_t fp;
  // Where this frame's value of the base register was saved. Few frames need
  // it, so it is read only then.
  uint64_t base_slot;
  // The last signal frame passed, which stands in for `registers`; or 0.
  uint64_t signal_context;
  // Bits of a saved return address that are a signature, not the address.
  uint64_t signature_mask;
  // The frame was stopped at `pc`, not in a call, so all its registers hold.
  uint8_t interrupted;
  uint8_t is_32_bit;
  uint8_t fp_is_from_frame_record;
  uint8_t arch_flags;
  uint32_t probed_return_count;
  // Of the innermost frame, by DWARF number. They include its sp, fp and pc.
  uint64_t registers[CAIRN_MAX_REGISTERS];
  // Where the walk last went down to another stack, or 0.
  uint64_t last_lower_sp;
  // These count only if probed_return_count is not 0: what the stack holds in
  // place of those return addresses, and the true ones, innermost first.
  uint64_t return_trampoline;
  struct cairn_probed_return probed_returns[CAIRN_MAX_PROBED_RETURNS];
};
CAIRN_ASSERT_SIZE(cairn_walk, 856);
CAIRN_ASSERT_OFFSET(cairn_walk, pc, 0);
CAIRN_ASSERT_OFFSET(cairn_walk, sp, 8);
CAIRN_ASSERT_OFFSET(cairn_walk, fp, 16);
CAIRN_ASSERT_OFFSET(cairn_walk, base_slot, 24);
CAIRN_ASSERT_OFFSET(cairn_walk, signal_context, 32);
CAIRN_ASSERT_OFFSET(cairn_walk, signature_mask, 40);
CAIRN_ASSERT_OFFSET(cairn_walk, interrupted, 48);
CAIRN_ASSERT_OFFSET(cairn_walk, is_32_bit, 49);
CAIRN_ASSERT_OFFSET(cairn_walk, fp_is_from_frame_record, 50);
CAIRN_ASSERT_OFFSET(cairn_walk, arch_flags, 51);
CAIRN_ASSERT_OFFSET(cairn_walk, probed_return_count, 52);
CAIRN_ASSERT_OFFSET(cairn_walk, registers, 56);
CAIRN_ASSERT_OFFSET(cairn_walk, last_lower_sp, 328);
CAIRN_ASSERT_OFFSET(cairn_walk, return_trampoline, 336);
CAIRN_ASSERT_OFFSET(cairn_walk, probed_returns, 344);

#endif  // CAIRN_INCLUDE_CAIRN_WALK_H_
