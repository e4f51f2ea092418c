#ifndef CAIRN_USERSPACE_UNWIND_CFI_STATE_H_
#define CAIRN_USERSPACE_UNWIND_CFI_STATE_H_

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "cairn/rule.h"

namespace cairn {

// What call frame instructions have said so far of the registers that the
// walker follows.
struct CfiState {
  struct Cfa {
    bool is_supported = false;
    uint64_t number = 0;
    int64_t offset = 0;
    bool is_indirect = false;
    int64_t addend = 0;
    std::optional<int64_t> offset_before_expression;
  };
  struct Saved {
    cairn_saved where = CAIRN_SAVED_UNCHANGED;
    int64_t offset = 0;
    bool is_undefined = false;
  };

  Cfa cfa;
  Saved return_address;
  Saved fp;
  Saved base;

  cairn_rule ToRule(uint64_t return_register) const;
};

// These know the DWARF expressions that compilers use for realigned stacks, and
// that hand-written code uses to keep its stack pointer in memory.
CfiState::Cfa CfaFromExpression(absl::string_view expression);
CfiState::Saved SavedFromExpression(absl::string_view expression);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_CFI_STATE_H_
