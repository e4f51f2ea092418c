// Capstone decodes; this keeps what unwinding needs of its answer.

#include <capstone/capstone.h>

#include <array>
#include <new>
#include <utility>

#include "absl/strings/match.h"
#include "arch/instruction.h"
#include "arch/x86_64/vector_instructions.h"
#include "registers.h"

namespace cairn::arch {
namespace {

using Flow = Instruction::Flow;
using EffectKind = Effect::Kind;

// By DWARF number: the whole register, and then its parts.
constexpr x86_reg kRegisterParts[16][5] = {
    {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH},
    {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
    {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
    {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH},
    {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
    {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
    {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
    {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL},
    {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B},
    {X86_REG_R9, X86_REG_R9D, X86_REG_R9W, X86_REG_R9B},
    {X86_REG_R10, X86_REG_R10D, X86_REG_R10W, X86_REG_R10B},
    {X86_REG_R11, X86_REG_R11D, X86_REG_R11W, X86_REG_R11B},
    {X86_REG_R12, X86_REG_R12D, X86_REG_R12W, X86_REG_R12B},
    {X86_REG_R13, X86_REG_R13D, X86_REG_R13W, X86_REG_R13B},
    {X86_REG_R14, X86_REG_R14D, X86_REG_R14W, X86_REG_R14B},
    {X86_REG_R15, X86_REG_R15D, X86_REG_R15W, X86_REG_R15B}};

constexpr auto kDwarfNumbers = [] {
  std::array<uint8_t, X86_REG_ENDING> numbers{};
  numbers.fill(kNoRegister);
  for (uint8_t number = 0; number < 16; ++number) {
    for (const x86_reg part : kRegisterParts[number]) numbers[part] = number;
  }
  numbers[X86_REG_INVALID] = kNoRegister;
  return numbers;
}();

uint64_t SetOf(unsigned capstone_register) {
  const uint8_t number = kDwarfNumbers[capstone_register];
  return number == kNoRegister ? 0 : RegisterSet({number});
}

uint8_t WholeRegister(const cs_x86_op& operand) {
  return operand.type == X86_OP_REG && operand.size == 8
             ? kDwarfNumbers[operand.reg]
             : kNoRegister;
}

// Of a memory operand that is just a register plus a constant.
uint8_t PlainBase(const cs_x86_op& operand) {
  return operand.type == X86_OP_MEM && operand.mem.index == X86_REG_INVALID &&
                 operand.mem.segment != X86_REG_FS &&
                 operand.mem.segment != X86_REG_GS
             ? kDwarfNumbers[operand.mem.base]
             : kNoRegister;
}

void AddEffect(Instruction& to, EffectKind kind, uint8_t reg, uint8_t base,
               int64_t value) {
  to.effects.push_back({kind, reg, base, static_cast<int32_t>(value)});
}

void AddPush(Instruction& to, uint8_t reg) {
  AddEffect(to, EffectKind::kStore, reg, CAIRN_ARCH_SP, -8);
  AddEffect(to, EffectKind::kAdd, CAIRN_ARCH_SP, CAIRN_ARCH_SP, -8);
}

void AddPop(Instruction& to, uint8_t reg) {
  AddEffect(to, EffectKind::kAdd, CAIRN_ARCH_SP, CAIRN_ARCH_SP, 8);
  if (reg != kNoRegister) {
    AddEffect(to, EffectKind::kLoad, reg, CAIRN_ARCH_SP, -8);
  }
}

bool DescribeMove(const cs_x86_op& target, const cs_x86_op& source,
                  Instruction& to) {
  const uint8_t reg = WholeRegister(target);
  if (PlainBase(target) != kNoRegister && target.size == 8) {
    AddEffect(to, EffectKind::kStore, WholeRegister(source), PlainBase(target),
              target.mem.disp);
  } else if (reg != kNoRegister && PlainBase(source) != kNoRegister) {
    AddEffect(to, EffectKind::kLoad, reg, PlainBase(source), source.mem.disp);
  } else if (reg != kNoRegister && WholeRegister(source) != kNoRegister) {
    AddEffect(to, EffectKind::kAdd, reg, WholeRegister(source), 0);
  }
  return !to.effects.empty();
}

bool DescribeAddition(const cs_x86_op& target, const cs_x86_op& source,
                      int sign, Instruction& to) {
  const uint8_t reg = WholeRegister(target);
  if (reg == kNoRegister || source.type != X86_OP_IMM) return false;
  AddEffect(to, EffectKind::kAdd, reg, reg, sign * source.imm);
  return true;
}

// False if all that is known of it is which registers it writes.
bool DescribeData(const cs_insn& decoded, Instruction& to) {
  const cs_x86_op& first = decoded.detail->x86.operands[0];
  const cs_x86_op& second = decoded.detail->x86.operands[1];
  switch (decoded.id) {
    case X86_INS_NOP:
      to.is_padding = true;
      return true;
    case X86_INS_PUSH:
    case X86_INS_PUSHFQ:
      AddPush(to, WholeRegister(first));
      return true;
    case X86_INS_POP:
    case X86_INS_POPFQ:
      AddPop(to, WholeRegister(first));
      return true;
    case X86_INS_LEAVE:
      AddEffect(to, EffectKind::kAdd, CAIRN_ARCH_SP, CAIRN_ARCH_FP, 0);
      AddPop(to, CAIRN_ARCH_FP);
      return true;
    case X86_INS_ENTER:
      AddPush(to, CAIRN_ARCH_FP);
      AddEffect(to, EffectKind::kAdd, CAIRN_ARCH_FP, CAIRN_ARCH_SP, 0);
      to.clobbered = SetOf(X86_REG_RSP);
      return true;
    case X86_INS_MOV:
      return DescribeMove(first, second, to);
    case X86_INS_LEA:
      if (WholeRegister(first) == kNoRegister) return false;
      AddEffect(to, EffectKind::kAdd, WholeRegister(first), PlainBase(second),
                second.mem.disp);
      return true;
    case X86_INS_ADD:
    case X86_INS_SUB:
      return DescribeAddition(first, second, decoded.id == X86_INS_ADD ? 1 : -1,
                              to);
    case X86_INS_CMP:
      if (WholeRegister(first) == CAIRN_ARCH_SP) {
        to.compared_with_sp = WholeRegister(second);
      } else if (WholeRegister(second) == CAIRN_ARCH_SP) {
        to.compared_with_sp = WholeRegister(first);
      }
      return true;
    case X86_INS_TEST:
    case X86_INS_BT:
      return true;
    case X86_INS_SYSCALL:
      to.clobbered =
          SetOf(X86_REG_RAX) | SetOf(X86_REG_RCX) | SetOf(X86_REG_R11);
      return true;
    default:
      return false;
  }
}

Flow FlowOf(const cs_insn& decoded) {
  const cs_detail& detail = *decoded.detail;
  const cs_x86_op& first = detail.x86.operands[0];
  switch (decoded.id) {
    case X86_INS_RET:
      return Flow::kReturn;
    case X86_INS_CALL:
      return first.type == X86_OP_IMM ? Flow::kCall : Flow::kIndirectCall;
    case X86_INS_JMP:
      if (first.type == X86_OP_IMM) return Flow::kJump;
      return first.type == X86_OP_MEM && first.mem.base == X86_REG_RIP
                 ? Flow::kImportJump
                 : Flow::kIndirectJump;
    // The far transfers are never meant: data was decoded as code.
    case X86_INS_LCALL:
    case X86_INS_LJMP:
    case X86_INS_RETF:
    case X86_INS_RETFQ:
    case X86_INS_IRETD:
    case X86_INS_IRETQ:
    case X86_INS_HLT:
    case X86_INS_INT3:
    case X86_INS_UD0:
    case X86_INS_UD2:
    case X86_INS_UD2B:
      return Flow::kTrap;
    default:
      for (int i = 0; i < detail.groups_count; ++i) {
        if (detail.groups[i] == X86_GRP_BRANCH_RELATIVE) return Flow::kBranch;
      }
      return Flow::kNext;
  }
}

// Capstone's own list of written operands has holes, so the first operand is
// always taken as one.
uint64_t WrittenRegisters(const cs_detail& detail) {
  uint64_t written = 0;
  for (int i = 0; i < detail.regs_write_count; ++i) {
    written |= SetOf(detail.regs_write[i]);
  }
  for (int i = 0; i < detail.x86.op_count; ++i) {
    const cs_x86_op& operand = detail.x86.operands[i];
    if (operand.type == X86_OP_REG &&
        (i == 0 || (operand.access & CS_AC_WRITE) != 0)) {
      written |= SetOf(operand.reg);
    }
  }
  return written;
}

Instruction Describe(const cs_insn& decoded) {
  Instruction described{.size = static_cast<uint8_t>(decoded.size),
                        .flow = FlowOf(decoded),
                        .is_padding = decoded.id == X86_INS_INT3};
  if (described.flow == Flow::kNext) {
    if (!DescribeData(decoded, described)) {
      described.clobbered = WrittenRegisters(*decoded.detail);
    }
    return described;
  }
  const cs_x86_op& first = decoded.detail->x86.operands[0];
  if (first.type == X86_OP_IMM) described.target = first.imm;
  if (decoded.id == X86_INS_JE || decoded.id == X86_INS_JNE) {
    described.is_taken_if_equal = decoded.id == X86_INS_JE;
  }
  return described;
}

class Capstone {
 public:
  Capstone() {
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &handle_) != CS_ERR_OK) {
      throw std::bad_alloc();
    }
    cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON);
    decoded_ = cs_malloc(handle_);
  }
  Capstone(const Capstone&) = delete;
  Capstone& operator=(const Capstone&) = delete;
  ~Capstone() {
    cs_free(decoded_, 1);
    cs_close(&handle_);
  }

  // Null if it is no instruction. The result holds until the next call.
  const cs_insn* Decode(absl::string_view code, uint64_t address) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(code.data());
    size_t size = code.size();
    return cs_disasm_iter(handle_, &bytes, &size, &address, decoded_) ? decoded_
                                                                      : nullptr;
  }

 private:
  csh handle_ = 0;
  cs_insn* decoded_;
};

}  // namespace

std::optional<Instruction> DecodeInstruction(absl::string_view code,
                                             uint64_t address) {
  thread_local Capstone capstone;
  // Of the EVEX instructions that it does take, it gets some lengths wrong.
  const cs_insn* decoded =
      absl::StartsWith(code, "\x62") ? nullptr : capstone.Decode(code, address);
  if (decoded != nullptr) return Describe(*decoded);
  const std::optional<uint8_t> size = VectorInstructionSize(code);
  return size ? std::optional(Instruction{.size = *size}) : std::nullopt;
}

}  // namespace cairn::arch
