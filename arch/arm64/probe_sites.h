#ifndef CAIRN_ARCH_ARM64_PROBE_SITES_H_
#define CAIRN_ARCH_ARM64_PROBE_SITES_H_

// What decides where in a function a uprobe goes.

#include <cstdint>

#include "arch/instruction.h"

namespace cairn::arch {

// The first three integer arguments.
inline constexpr uint8_t kArgumentRegisters[] = {0, 1, 2};

// So a probe stays at the first instruction. The next may find the link
// register signed, and a return probe would then break it.
inline bool IsCheapToProbe(const Instruction& /*instruction*/) { return true; }

}  // namespace cairn::arch

#endif  // CAIRN_ARCH_ARM64_PROBE_SITES_H_
