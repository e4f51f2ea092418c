#include "userspace/unwind/cfi_state.h"

#include <dwarf.h>

#include <utility>

#include "registers.h"
#include "userspace/base/byte_reader.h"
#include "userspace/unwind/rule_row.h"

namespace cairn {

cairn_rule CfiState::ToRule(uint64_t return_register) const {
  if (return_address.is_undefined) return StopRule(CAIRN_STOP_COMPLETE);
  // Unchanged, a link register still holds it.
  const Saved link = return_address.where == CAIRN_SAVED_UNCHANGED &&
                             return_register != CAIRN_ARCH_PC
                         ? Saved{CAIRN_SAVED_IN_REGISTER,
                                 static_cast<int64_t>(return_register)}
                         : return_address;
  for (const int64_t offset :
       {cfa.offset, cfa.addend, link.offset, fp.offset, base.offset}) {
    if (!std::in_range<int32_t>(offset)) {
      return StopRule(CAIRN_STOP_UNSUPPORTED_RULE);
    }
  }
  if (!cfa.is_supported || cfa.number >= CAIRN_ARCH_REGISTERS) {
    return StopRule(CAIRN_STOP_UNSUPPORTED_RULE);
  }
  return {.kind = CAIRN_RULE_CFA,
          .cfa_register = static_cast<uint8_t>(cfa.number),
          .cfa_is_indirect = cfa.is_indirect,
          .return_saved = static_cast<uint8_t>(link.where),
          .fp_saved = static_cast<uint8_t>(fp.where),
          .base_saved = static_cast<uint8_t>(base.where),
          .cfa_offset = static_cast<int32_t>(cfa.offset),
          .cfa_addend = static_cast<int32_t>(cfa.addend),
          .return_offset = static_cast<int32_t>(link.offset),
          .fp_offset = static_cast<int32_t>(fp.offset),
          .base_offset = static_cast<int32_t>(base.offset)};
}

// DW_OP_bregN offset [DW_OP_deref [DW_OP_plus_uconst addend]]
CfiState::Cfa CfaFromExpression(absl::string_view expression) {
  ByteReader reader(expression);
  const uint8_t operation = reader.U8();
  if (operation < DW_OP_breg0 || operation > DW_OP_breg31) return {};
  CfiState::Cfa cfa{.number = static_cast<uint64_t>(operation - DW_OP_breg0),
                    .offset = reader.Sleb128()};
  if (!reader.empty()) {
    if (reader.U8() != DW_OP_deref) return {};
    cfa.is_indirect = true;
  }
  if (!reader.empty()) {
    if (reader.U8() != DW_OP_plus_uconst) return {};
    cfa.addend = static_cast<int64_t>(reader.Uleb128());
  }
  cfa.is_supported = reader.ok() && reader.empty();
  return cfa;
}

// DW_OP_bregFP offset
CfiState::Saved SavedFromExpression(absl::string_view expression) {
  const CfiState::Cfa place = CfaFromExpression(expression);
  if (!place.is_supported || place.is_indirect ||
      place.number != CAIRN_ARCH_FP) {
    return {CAIRN_SAVED_UNKNOWN};
  }
  return {CAIRN_SAVED_AT_OWN_FP, place.offset};
}

}  // namespace cairn
