#ifndef CAIRN_ARCH_X86_64_CALLING_CONVENTION_H_
#define CAIRN_ARCH_X86_64_CALLING_CONVENTION_H_

#include "userspace/trace/arguments/convention.h"

namespace cairn {
// Inline, so that shared code names no architecture and a test can name all.
inline namespace x86_64 {

// The System V x86-64 psABI.
const Convention& CallingConvention();

}  // namespace x86_64
}  // namespace cairn

#endif  // CAIRN_ARCH_X86_64_CALLING_CONVENTION_H_
