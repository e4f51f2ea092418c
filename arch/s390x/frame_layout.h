#ifndef CAIRN_ARCH_S390X_FRAME_LAYOUT_H_
#define CAIRN_ARCH_S390X_FRAME_LAYOUT_H_

// Only code built with -mbackchain keeps the back chain. The return address is
// slot 14 of the caller's frame, and points 6, 4 or 2 bytes past its call. The
// machine is big-endian, so the first byte of a word read is its highest.

#include "bpf/unwind/link_register.h"

#define CAIRN_ARCH_RETURN_OFFSET 112
#define CAIRN_ARCH_SMALLEST_FRAME 160
#define CAIRN_ARCH_STACK_ALIGNMENT 8
#define CAIRN_ARCH_CODE_ALIGNMENT 2

CAIRN_INLINE struct cairn_return cairn_arch_return(struct cairn_walk_env* env,
                                                   uint64_t address) {
  struct cairn_return found = {address, CAIRN_NO_CALL};
  uint64_t code = 0;
  if ((address & 1) != 0 || !cairn_read_code(env, address - 8, &code)) {
    return found;
  }
  if ((uint16_t)(code >> 32) == 0xc0e5) {  // brasl %r14
    found.call = address - 6 + 2 * cairn_signed_field(code, 32);
  } else if ((uint16_t)(code >> 16) == 0xa7e5) {  // bras %r14
    found.call = address - 4 + 2 * cairn_signed_field(code, 16);
  } else if ((code & 0xfff0) == 0x0de0) {  // basr %r14
    found.call = CAIRN_INDIRECT_CALL;
  }
  return found;
}

// Whether `bytes` begin with aghi %r15 or lay %r15, ...(%r15).
CAIRN_INLINE bool cairn_arch_makes_frame(uint64_t bytes) {
  return bytes >> 48 == 0xa7fb ||
         (bytes >> 16 & 0xfffff00000ff) == 0xe3f0f0000071;
}

#include "bpf/unwind/back_chain.h"

#endif  // CAIRN_ARCH_S390X_FRAME_LAYOUT_H_
