#ifndef CAIRN_ARCH_X86_64_PROBE_SITES_H_
#define CAIRN_ARCH_X86_64_PROBE_SITES_H_

// What decides where in a function a uprobe goes.

#include <cstdint>

#include "arch/instruction.h"

namespace cairn::arch {

// The first three integer arguments.
inline constexpr uint8_t kArgumentRegisters[] = {5, 4, 1};

// The kernel emulates a probed jump, call or push. It single-steps any other
// instruction, which takes a second trap, and in a virtual machine a slow one.
inline bool IsCheapToProbe(const Instruction& instruction) {
  using Flow = Instruction::Flow;
  const bool is_push = instruction.size <= 2 &&
                       instruction.effects.size() == 2 &&
                       instruction.effects[0].kind == Effect::Kind::kStore &&
                       instruction.effects[0].reg != kNoRegister;
  return is_push || instruction.flow == Flow::kJump ||
         instruction.flow == Flow::kBranch || instruction.flow == Flow::kCall;
}

}  // namespace cairn::arch

#endif  // CAIRN_ARCH_X86_64_PROBE_SITES_H_
