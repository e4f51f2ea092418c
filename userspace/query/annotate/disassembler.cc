#include "userspace/query/annotate/disassembler.h"

#include <capstone/capstone.h>
#include <elf.h>

#include <algorithm>
#include <new>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "arch/x86_64/vector_instructions.h"

namespace cairn {
namespace {

bool IsBranch(const cs_insn& decoded) {
  const cs_detail& detail = *decoded.detail;
  return std::any_of(detail.groups, detail.groups + detail.groups_count,
                     [](uint8_t group) {
                       return group == CS_GRP_JUMP || group == CS_GRP_CALL ||
                              group == CS_GRP_BRANCH_RELATIVE;
                     });
}

void FindX86Target(const cs_x86& x86, Disassembled& instruction) {
  if (x86.op_count != 1) return;
  const cs_x86_op& operand = x86.operands[0];
  if (operand.type == X86_OP_IMM) {
    instruction.target = ElfAddress(operand.imm);
  } else if (operand.type == X86_OP_MEM && operand.mem.base == X86_REG_RIP) {
    instruction.target_slot =
        instruction.address + instruction.size + operand.mem.disp;
  }
}

void FindArm64Target(const cs_arm64& arm64, Disassembled& instruction) {
  if (arm64.op_count == 0) return;
  const cs_arm64_op& operand = arm64.operands[arm64.op_count - 1];
  if (operand.type == ARM64_OP_IMM)
    instruction.target = ElfAddress(operand.imm);
}

Disassembled Describe(const cs_insn& decoded, bool is_x86) {
  Disassembled instruction{
      ElfAddress(decoded.address), decoded.size,
      absl::StrFormat("%-7s %s", decoded.mnemonic, decoded.op_str)};
  absl::StripTrailingAsciiWhitespace(&instruction.text);
  if (!IsBranch(decoded)) return instruction;
  if (is_x86) {
    FindX86Target(decoded.detail->x86, instruction);
  } else {
    FindArm64Target(decoded.detail->arm64, instruction);
  }
  return instruction;
}

// Capstone 4 gives some EVEX instructions the wrong size. And if one has a
// register above 15, it takes the index of an address for a vector register.
bool IsMisread(absl::string_view bytes, const cs_insn& decoded) {
  if (bytes[0] != '\x62') return false;
  if (decoded.size != bytes.size()) return true;
  const bool has_high_register = (bytes[3] & 8) == 0;
  const bool has_index = (bytes[5] & 0xc0) != 0xc0 && (bytes[5] & 7) == 4;
  return has_high_register && has_index;
}

Disassembled AsData(absl::string_view bytes, ElfAddress address) {
  std::string text = ".byte  ";
  for (const char byte : bytes) {
    absl::StrAppendFormat(&text, " 0x%02x,", static_cast<uint8_t>(byte));
  }
  text.pop_back();
  return {address, static_cast<uint32_t>(bytes.size()), text};
}

}  // namespace

absl::StatusOr<std::vector<Disassembled>> Disassemble(uint16_t machine,
                                                      absl::string_view code,
                                                      ElfAddress start) {
  const bool is_x86 = machine == EM_X86_64;
  if (!is_x86 && machine != EM_AARCH64) {
    return absl::UnimplementedError(
        "--asm reads only x86-64 and arm64 code; leave it out for the source");
  }
  csh capstone = 0;
  if (cs_open(is_x86 ? CS_ARCH_X86 : CS_ARCH_ARM64,
              is_x86 ? CS_MODE_64 : CS_MODE_ARM, &capstone) != CS_ERR_OK) {
    throw std::bad_alloc();
  }
  cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
  // As perf and objdump have it.
  if (is_x86) cs_option(capstone, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
  cs_insn* decoded = cs_malloc(capstone);
  const absl::Cleanup close = [&] {
    cs_free(decoded, 1);
    cs_close(&capstone);
  };

  std::vector<Disassembled> instructions;
  for (size_t at = 0; at < code.size(); at += instructions.back().size) {
    const absl::string_view rest = code.substr(at);
    const auto* bytes = reinterpret_cast<const uint8_t*>(rest.data());
    size_t size = rest.size();
    uint64_t address = (start + at).value();
    const size_t own_size =
        is_x86 ? arch::VectorInstructionSize(rest).value_or(1) : 4;
    const bool is_known =
        cs_disasm_iter(capstone, &bytes, &size, &address, decoded) &&
        !(is_x86 && IsMisread(rest.substr(0, own_size), *decoded));
    instructions.push_back(is_known
                               ? Describe(*decoded, is_x86)
                               : AsData(rest.substr(0, own_size), start + at));
  }
  return instructions;
}

}  // namespace cairn
