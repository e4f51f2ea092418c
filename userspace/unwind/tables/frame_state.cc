#include "userspace/unwind/tables/frame_state.h"

#include <dwarf.h>

#include <utility>

#include "userspace/base/byte_reader.h"
#include "userspace/unwind/tables/rule_row.h"

namespace cairn {
namespace {

using PlaceKind = FrameState::Place::Kind;

bool Narrow(int64_t wide, int32_t& narrow) {
  narrow = static_cast<int32_t>(wide);
  return std::in_range<int32_t>(wide);
}

// Takes a register plus an offset, followed by up to two loads that may each
// have a constant added. Realigned and switched stacks are described that way.
bool SetCfaFromExpression(absl::string_view expression, cairn_rule& rule) {
  ByteReader reader(expression);
  rule.cfa_register = reader.U8() - DW_OP_breg0;
  if (rule.cfa_register > DW_OP_breg31 - DW_OP_breg0 ||
      !Narrow(reader.Sleb128(), rule.cfa_offset)) {
    return false;
  }
  while (!reader.empty()) {
    const uint8_t operation = reader.U8();
    if (operation == DW_OP_deref && rule.cfa_loads < 2) {
      ++rule.cfa_loads;
      continue;
    }
    int32_t& addend =
        rule.cfa_loads == 1 ? rule.cfa_addend : rule.cfa_second_addend;
    if (operation != DW_OP_plus_uconst || rule.cfa_loads == 0 || addend != 0 ||
        !Narrow(static_cast<int64_t>(reader.Uleb128()), addend)) {
      return false;
    }
  }
  return reader.ok();
}

bool SetCfa(const FrameState::Cfa& cfa, cairn_rule& rule) {
  if (cfa.expression) return SetCfaFromExpression(*cfa.expression, rule);
  rule.cfa_register = cfa.number;
  rule.cfa_loads = cfa.added_after_load.has_value();
  return Narrow(cfa.offset, rule.cfa_offset) &&
         Narrow(cfa.added_after_load.value_or(0), rule.cfa_addend);
}

// For the kinds of place that every register of a rule can have.
bool SetSaved(const FrameState::Place& place, uint8_t& saved, int32_t& offset) {
  switch (place.kind) {
    case PlaceKind::kUnchanged:
      saved = CAIRN_SAVED_UNCHANGED;
      return true;
    case PlaceKind::kLost:
      saved = CAIRN_SAVED_UNKNOWN;
      return true;
    case PlaceKind::kAtCfa:
      saved = CAIRN_SAVED_AT_CFA;
      return Narrow(place.offset, offset);
    default:
      return false;
  }
}

bool SetReturn(const FrameState& state, cairn_rule& rule) {
  const FrameState::Place& place = state.registers[state.return_register];
  if (place.kind != PlaceKind::kUnchanged &&
      place.kind != PlaceKind::kInRegister) {
    return SetSaved(place, rule.return_saved, rule.return_offset);
  }
  // Unchanged, a link register still holds it.
  const uint64_t number = place.kind == PlaceKind::kInRegister
                              ? place.number
                              : state.return_register;
  rule.return_saved = CAIRN_SAVED_IN_REGISTER;
  rule.return_offset = static_cast<int32_t>(number);
  return number < CAIRN_ARCH_PC;
}

bool SetFramePointer(const FrameState::Place& place, cairn_rule& rule) {
  if (place.kind != PlaceKind::kAtRegister || place.number != CAIRN_ARCH_FP) {
    return SetSaved(place, rule.fp_saved, rule.fp_offset);
  }
  rule.fp_saved = CAIRN_SAVED_AT_OWN_FP;
  return Narrow(place.offset, rule.fp_offset);
}

// Few frames need the base register, and the walk pauses at one that does.
void SetBase(const FrameState::Place& place, cairn_rule& rule) {
  if (!SetSaved(place, rule.base_saved, rule.base_offset)) {
    rule.base_saved = CAIRN_SAVED_UNKNOWN;
    rule.base_offset = 0;
  }
}

}  // namespace

cairn_rule FrameState::ToRule() const {
  if (return_register >= CAIRN_ARCH_REGISTERS ||
      (!cfa.expression && cfa.number >= CAIRN_ARCH_REGISTERS)) {
    return StopRule(CAIRN_STOP_UNSUPPORTED_RULE);
  }
  if (registers[return_register].kind == PlaceKind::kLost) {
    return StopRule(CAIRN_STOP_COMPLETE);
  }
  const Place& sp = registers[CAIRN_ARCH_SP];
  const bool sp_is_cfa = sp.kind == PlaceKind::kUnchanged ||
                         (sp.kind == PlaceKind::kIsCfa && sp.offset == 0);
  cairn_rule rule{.kind = CAIRN_RULE_CFA};
  SetBase(registers[CAIRN_ARCH_BASE], rule);
  return sp_is_cfa && SetCfa(cfa, rule) && SetReturn(*this, rule) &&
                 SetFramePointer(registers[CAIRN_ARCH_FP], rule)
             ? rule
             : StopRule(CAIRN_STOP_RULE_NOT_LOADED);
}

}  // namespace cairn
