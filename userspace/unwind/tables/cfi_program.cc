#include "userspace/unwind/tables/cfi_program.h"

#include <dwarf.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "registers.h"
#include "userspace/base/byte_reader.h"

namespace cairn {
namespace {

constexpr size_t kMostRememberedStates = 1024;

// Interprets one function's DWARF call frame instructions. They describe a
// table with a row for each range of code, which says where the caller's
// registers are. The table is not stored: each row goes to the visitor as it
// ends. This keeps the current row, the row that the CIE sets up (for
// DW_CFA_restore), and the stack of rows that DW_CFA_remember_state saves.
class CfiMachine {
 public:
  CfiMachine(const std::shared_ptr<const Fde>& fde, StateVisitor visit)
      : fde_(*fde),
        visit_(visit),
        location_(fde->start),
        state_{.return_register = fde->cie.return_register,
               .is_signal_frame = fde->cie.is_signal_frame,
               .owner = fde} {}

  void Run() {
    bool intact = Execute(fde_.cie.instructions);
    initial_ = state_;
    intact = intact && Execute(fde_.instructions);
    if (!intact) state_ = {};
    EndRow(fde_.end - location_);
  }

 private:
  using Place = FrameState::Place;
  using enum Place::Kind;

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
          Set(operand, {kAtCfa, Scaled(code.Uleb128())});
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
      case DW_CFA_set_loc:
        return MoveTo(ReadCodeAddress(code, fde_.cie.pointer_encoding,
                                      fde_.instructions_address));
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

  // An expression leaves the register and the offset in place, since
  // hand-written code goes back to them by naming the register alone.
  bool ExecuteCfa(uint8_t opcode, ByteReader& code) {
    FrameState::Cfa& cfa = state_.cfa;
    switch (opcode) {
      case DW_CFA_def_cfa:
        cfa = {code.Uleb128(), static_cast<int64_t>(code.Uleb128())};
        return true;
      case DW_CFA_def_cfa_sf:
        cfa = {code.Uleb128(), Scaled(code.Sleb128())};
        return true;
      case DW_CFA_def_cfa_register:
        cfa = {code.Uleb128(), cfa.offset};
        return true;
      case DW_CFA_def_cfa_offset:
        cfa.offset = static_cast<int64_t>(code.Uleb128());
        return true;
      case DW_CFA_def_cfa_offset_sf:
        cfa.offset = Scaled(code.Sleb128());
        return true;
      case DW_CFA_def_cfa_expression:
        cfa.expression = code.Bytes(code.Uleb128());
        return true;
      default:
        return false;
    }
  }

  bool ExecuteRegister(uint8_t opcode, ByteReader& code) {
    const uint64_t number = code.Uleb128();
    switch (opcode) {
      case DW_CFA_offset_extended:
        return Set(number, {kAtCfa, Scaled(code.Uleb128())});
      case DW_CFA_offset_extended_sf:
        return Set(number, {kAtCfa, Scaled(code.Sleb128())});
      case DW_CFA_GNU_negative_offset_extended:
        return Set(number, {kAtCfa, Scaled(-code.Uleb128())});
      case DW_CFA_val_offset:
        return Set(number, {kIsCfa, Scaled(code.Uleb128())});
      case DW_CFA_val_offset_sf:
        return Set(number, {kIsCfa, Scaled(code.Sleb128())});
      case DW_CFA_restore_extended:
        return Restore(number);
      case DW_CFA_undefined:
        return Set(number, {kLost});
      case DW_CFA_same_value:
        return Set(number, {});
      case DW_CFA_register:
        return Set(number, {.kind = kInRegister, .number = code.Uleb128()});
      case DW_CFA_expression:
        return Set(number, AtExpression(code.Bytes(code.Uleb128())));
      case DW_CFA_val_expression:
        return Set(number, {.kind = kIsExpression,
                            .expression = code.Bytes(code.Uleb128())});
      default:
        return false;
    }
  }

  // Most are a register plus an offset, which a rule may be able to hold.
  static Place AtExpression(absl::string_view expression) {
    ByteReader reader(expression);
    const uint8_t number = reader.U8() - DW_OP_breg0;
    const int64_t offset = reader.Sleb128();
    return number <= DW_OP_breg31 - DW_OP_breg0 && reader.ok() && reader.empty()
               ? Place{kAtRegister, offset, number}
               : Place{.kind = kAtExpression, .expression = expression};
  }

  // Unsigned, so that a hostile factor wraps rather than overflows.
  int64_t Scaled(uint64_t factor) const {
    return static_cast<int64_t>(factor * fde_.cie.data_alignment);
  }

  // Vector registers are not followed.
  bool Set(uint64_t number, Place place) {
    if (number < CAIRN_ARCH_REGISTERS) state_.registers[number] = place;
    return true;
  }

  bool Restore(uint64_t number) {
    return number >= CAIRN_ARCH_REGISTERS ||
           Set(number, initial_.registers[number]);
  }

  bool MoveTo(ElfAddress address) {
    if (address < location_) return false;
    EndRow(std::min(address, fde_.end) - location_);
    return true;
  }

  bool Advance(uint64_t steps) {
    EndRow(std::min(steps * fde_.cie.code_alignment, fde_.end - location_));
    return true;
  }

  void EndRow(uint64_t size) {
    if (size == 0) return;
    visit_(location_, location_ + size, state_);
    location_ = location_ + size;
  }

  const Fde& fde_;
  StateVisitor visit_;
  ElfAddress location_;
  FrameState state_;
  FrameState initial_;
  std::vector<FrameState> remembered_;
};

}  // namespace

void RunCfiProgram(Fde fde, StateVisitor visit) {
  CfiMachine(std::make_shared<const Fde>(std::move(fde)), visit).Run();
}

}  // namespace cairn
