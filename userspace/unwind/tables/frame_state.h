#ifndef CAIRN_USERSPACE_UNWIND_TABLES_FRAME_STATE_H_
#define CAIRN_USERSPACE_UNWIND_TABLES_FRAME_STATE_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "cairn/rule.h"
#include "registers.h"
#include "userspace/base/strong_int.h"

namespace cairn {

// Where all of a caller's registers are, at some instruction of its callee. It
// can say whatever DWARF can. A cairn_rule is the small part of it that BPF
// follows.
struct FrameState {
  // The canonical frame address: the caller's stack pointer.
  struct Cfa {
    uint64_t number = CAIRN_ARCH_REGISTERS;
    int64_t offset = 0;
    // A DWARF expression that replaces the register and the offset.
    std::optional<absl::string_view> expression;
    // Or, the register and the offset give the address of a word, and this is
    // added to that word.
    std::optional<int64_t> added_after_load;
  };

  struct Place {
    enum class Kind : uint8_t {
      kUnchanged,
      kLost,
      kAtCfa,         // In memory, at the CFA plus `offset`.
      kIsCfa,         // The value is the CFA plus `offset`.
      kAtRegister,    // In memory, at register `number` plus `offset`.
      kInRegister,    // In register `number`.
      kAtExpression,  // In memory, at the value of `expression`.
      kIsExpression,
    };
    Kind kind = Kind::kUnchanged;
    int64_t offset = 0;
    uint64_t number = 0;
    absl::string_view expression;
  };

  Cfa cfa;
  std::array<Place, CAIRN_ARCH_REGISTERS> registers;  // By DWARF number.
  // If this one is lost, the frame has no caller.
  uint64_t return_register = CAIRN_ARCH_PC;
  // The tables say that the caller may have been interrupted, not have called.
  bool is_signal_frame = false;
  // Keeps the bytes of the expressions alive.
  std::shared_ptr<const void> owner;

  // If a rule cannot say enough, this one pauses the walk for userspace.
  cairn_rule ToRule() const;
};

// Gets the state that holds for the code from `start` up to `end`.
using StateVisitor = absl::FunctionRef<void(ElfAddress start, ElfAddress end,
                                            const FrameState& state)>;

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_TABLES_FRAME_STATE_H_
