#include "userspace/unwind/cfi_program.h"

#include <dwarf.h>

#include <algorithm>
#include <utility>

#include "registers.h"
#include "userspace/base/byte_reader.h"
#include "userspace/unwind/cfi_state.h"

namespace cairn {
namespace {

constexpr size_t kMostRememberedStates = 64;

class CfiMachine {
 public:
  explicit CfiMachine(const Fde& fde) : fde_(fde), location_(fde.start) {}

  RuleRows Run() && {
    bool intact = Execute(fde_.cie.instructions);
    initial_ = state_;
    intact = intact && Execute(fde_.instructions);
    if (!intact) state_ = {};
    EndRow(fde_.end - location_);
    return std::move(rows_);
  }

 private:
  using Saved = CfiState::Saved;

  bool Execute(absl::string_view instructions) {
    ByteReader code(instructions);
    while (!code.empty()) {
      const uint8_t opcode = code.U8();
      const uint8_t operand = opcode & 0x3f;
      switch (opcode & 0xc0) {
        case DW_CFA_advance_loc:
          Advance(operand);
          break;
        case DW_CFA_offset:
          Set(operand, {CAIRN_SAVED_AT_CFA, Scaled(code.Uleb128())});
          break;
        case DW_CFA_restore:
          Restore(operand);
          break;
        default:
          if (!ExecuteControl(opcode, code) && !ExecuteCfa(opcode, code) &&
              !ExecuteRegister(opcode, code)) {
            code.Fail();
          }
      }
    }
    return code.ok();
  }

  bool ExecuteControl(uint8_t opcode, ByteReader& code) {
    switch (opcode) {
      case DW_CFA_nop:
      case DW_CFA_AARCH64_negate_ra_state:  // Signatures are always stripped.
        return true;
      case DW_CFA_GNU_args_size:
        code.Uleb128();
        return true;
      case DW_CFA_advance_loc1:
        return Advance(code.U8());
      case DW_CFA_advance_loc2:
        return Advance(code.U16());
      case DW_CFA_advance_loc4:
        return Advance(code.U32());
      case DW_CFA_remember_state:
        remembered_.push_back(state_);
        if (remembered_.size() > kMostRememberedStates) code.Fail();
        return true;
      case DW_CFA_restore_state:
        if (remembered_.empty()) return false;
        state_ = remembered_.back();
        remembered_.pop_back();
        return true;
      default:
        return false;
    }
  }

  bool ExecuteCfa(uint8_t opcode, ByteReader& code) {
    CfiState::Cfa& cfa = state_.cfa;
    switch (opcode) {
      case DW_CFA_def_cfa:
        cfa = {true, code.Uleb128(), static_cast<int64_t>(code.Uleb128())};
        return true;
      case DW_CFA_def_cfa_sf:
        cfa = {true, code.Uleb128(), Scaled(code.Sleb128())};
        return true;
      case DW_CFA_def_cfa_register:
        // Hand-written code does this after an expression too.
        cfa = {true, code.Uleb128(),
               cfa.offset_before_expression.value_or(cfa.offset)};
        return true;
      case DW_CFA_def_cfa_offset:
        cfa.offset = static_cast<int64_t>(code.Uleb128());
        return true;
      case DW_CFA_def_cfa_offset_sf:
        cfa.offset = Scaled(code.Sleb128());
        return true;
      case DW_CFA_def_cfa_expression: {
        const int64_t before =
            cfa.offset_before_expression.value_or(cfa.offset);
        cfa = CfaFromExpression(code.Bytes(code.Uleb128()));
        cfa.offset_before_expression = before;
        return true;
      }
      default:
        return false;
    }
  }

  bool ExecuteRegister(uint8_t opcode, ByteReader& code) {
    const uint64_t number = code.Uleb128();
    switch (opcode) {
      case DW_CFA_offset_extended:
        return Set(number, {CAIRN_SAVED_AT_CFA, Scaled(code.Uleb128())});
      case DW_CFA_offset_extended_sf:
        return Set(number, {CAIRN_SAVED_AT_CFA, Scaled(code.Sleb128())});
      case DW_CFA_restore_extended:
        return Restore(number);
      case DW_CFA_undefined:
        return Set(number,
                   {.where = CAIRN_SAVED_UNKNOWN, .is_undefined = true});
      case DW_CFA_same_value:
        return Set(number, {});
      case DW_CFA_register:
        return Set(number, {CAIRN_SAVED_IN_REGISTER,
                            static_cast<int64_t>(code.Uleb128())});
      case DW_CFA_expression:
        return Set(number, SavedFromExpression(code.Bytes(code.Uleb128())));
      case DW_CFA_val_expression:
        code.Skip(code.Uleb128());
        return Set(number, {CAIRN_SAVED_UNKNOWN});
      case DW_CFA_val_offset:
      case DW_CFA_val_offset_sf:
        code.Uleb128();
        return Set(number, {CAIRN_SAVED_UNKNOWN});
      default:
        return false;
    }
  }

  // Unsigned, so that a hostile factor wraps rather than overflows.
  int64_t Scaled(uint64_t factor) const {
    return static_cast<int64_t>(factor * fde_.cie.data_alignment);
  }

  Saved* Followed(CfiState& state, uint64_t number) const {
    if (number == fde_.cie.return_register) return &state.return_address;
    if (number == CAIRN_ARCH_FP) return &state.fp;
    return number == CAIRN_ARCH_BASE ? &state.base : nullptr;
  }

  bool Set(uint64_t number, Saved saved) {
    if (Saved* followed = Followed(state_, number)) *followed = saved;
    return true;
  }

  bool Restore(uint64_t number) {
    const Saved* initial = Followed(initial_, number);
    return initial == nullptr || Set(number, *initial);
  }

  bool Advance(uint64_t steps) {
    EndRow(std::min(steps * fde_.cie.code_alignment, fde_.end - location_));
    return true;
  }

  void EndRow(uint64_t size) {
    if (size == 0) return;
    AppendRow(rows_, {location_, location_ + size,
                      state_.ToRule(fde_.cie.return_register)});
    location_ = location_ + size;
  }

  const Fde& fde_;
  ElfAddress location_;
  CfiState state_;
  CfiState initial_;
  std::vector<CfiState> remembered_;
  RuleRows rows_;
};

}  // namespace

RuleRows RunCfiProgram(const Fde& fde) {
  if (fde.cie.is_signal_frame) {
    return {{fde.start, fde.end, {.kind = CAIRN_RULE_SIGNAL}}};
  }
  return CfiMachine(fde).Run();
}

}  // namespace cairn
