#ifndef CAIRN_ARCH_X86_64_SIGNATURE_MASK_H_
#define CAIRN_ARCH_X86_64_SIGNATURE_MASK_H_

#include <cstdint>

namespace cairn::arch {

// Return addresses are not signed.
inline uint64_t SignatureMask() { return 0; }

}  // namespace cairn::arch

#endif  // CAIRN_ARCH_X86_64_SIGNATURE_MASK_H_
