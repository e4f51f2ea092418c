#ifndef CAIRN_ARCH_ARM64_CALLING_CONVENTION_H_
#define CAIRN_ARCH_ARM64_CALLING_CONVENTION_H_

#include "userspace/trace/arguments/convention.h"

namespace cairn {
// Inline, so that shared code names no architecture and a test can name all.
inline namespace arm64 {

// The Arm 64-bit procedure call standard (AAPCS64), as on Linux.
const Convention& CallingConvention();

}  // namespace arm64
}  // namespace cairn

#endif  // CAIRN_ARCH_ARM64_CALLING_CONVENTION_H_
