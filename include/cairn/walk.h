#ifndef CAIRN_INCLUDE_CAIRN_WALK_H_
#define CAIRN_INCLUDE_CAIRN_WALK_H_

#include "cairn/layout.h"

#define CAIRN_MAX_REGISTERS 34

// Values of cairn_walk.base_slot that are not addresses.
#define CAIRN_BASE_UNKNOWN 0
#define CAIRN_BASE_IN_REGISTER 1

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
  uint32_t padding;
  // Of the innermost frame, by DWARF number.
  uint64_t registers[CAIRN_MAX_REGISTERS];
};
CAIRN_ASSERT_SIZE(cairn_walk, 328);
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
CAIRN_ASSERT_OFFSET(cairn_walk, registers, 56);

#endif  // CAIRN_INCLUDE_CAIRN_WALK_H_
