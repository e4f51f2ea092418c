#ifndef CAIRN_ARCH_PPC64LE_FRAME_LAYOUT_H_
#define CAIRN_ARCH_PPC64LE_FRAME_LAYOUT_H_

// The ELFv2 ABI makes every frame keep the back chain. The return address is 16
// bytes into the caller's frame, and points 4 bytes past its call.

#include "bpf/unwind/link_register.h"

#define CAIRN_ARCH_RETURN_OFFSET 16
#define CAIRN_ARCH_SMALLEST_FRAME 32
#define CAIRN_ARCH_STACK_ALIGNMENT 16
#define CAIRN_ARCH_CODE_ALIGNMENT 4

CAIRN_INLINE struct cairn_return cairn_arch_return(struct cairn_walk_env* env,
                                                   uint64_t address) {
  struct cairn_return found = {address, CAIRN_NO_CALL};
  uint64_t bytes = 0;
  if ((address & 3) != 0 || !cairn_read_code(env, address - 8, &bytes)) {
    return found;
  }
  const uint32_t code = bytes >> 32;
  if ((code & 0xfc000003) == 0x48000001) {  // bl
    found.call = address - 4 + cairn_signed_field(code & ~3U, 26);
  } else if (code == 0x4e800421) {  // bctrl
    found.call = CAIRN_INDIRECT_CALL;
  }
  return found;
}

// Whether `bytes` begin with stdu or stdux r1, ...(r1).
CAIRN_INLINE bool cairn_arch_makes_frame(uint64_t bytes) {
  return (bytes & 0xffff0003) == 0xf8210001 ||
         (bytes & 0xffff07ff) == 0x7c21016a;
}

#include "bpf/unwind/back_chain.h"

#endif  // CAIRN_ARCH_PPC64LE_FRAME_LAYOUT_H_
