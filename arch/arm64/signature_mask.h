#ifndef CAIRN_ARCH_ARM64_SIGNATURE_MASK_H_
#define CAIRN_ARCH_ARM64_SIGNATURE_MASK_H_

#include <cstdint>

namespace cairn::arch {

// The bits that pointer authentication takes from a return address. They depend
// on the address size that the kernel chose, so ask the CPU to strip them.
inline uint64_t SignatureMask() {
  constexpr uint64_t kLargestUserPointer = (uint64_t{1} << 55) - 1;
  uint64_t stripped = 0;
  // That hint is xpaclri, and does nothing on a CPU that signs nothing.
  asm("mov x30, %1\n hint #7\n mov %0, x30"
      : "=r"(stripped)
      : "r"(kLargestUserPointer)
      : "x30");
  return kLargestUserPointer ^ stripped;
}

}  // namespace cairn::arch

#endif  // CAIRN_ARCH_ARM64_SIGNATURE_MASK_H_
