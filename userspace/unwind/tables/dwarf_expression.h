#ifndef CAIRN_USERSPACE_UNWIND_TABLES_DWARF_EXPRESSION_H_
#define CAIRN_USERSPACE_UNWIND_TABLES_DWARF_EXPRESSION_H_

#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"

namespace cairn {

// The frame that an expression is about.
struct ExpressionInputs {
  absl::FunctionRef<std::optional<uint64_t>(uint64_t number)> read_register;
  // Up to 8 bytes, at any address.
  absl::FunctionRef<std::optional<uint64_t>(uint64_t address, size_t size)>
      load;
  uint64_t load_bias = 0;  // Turns an ELF address into a runtime address.
};

// Evaluates an untrusted expression from call frame information. `pushed` is on
// the stack at the start. Nothing if it is damaged, does not end, or needs an
// input that is not known.
std::optional<uint64_t> EvaluateExpression(absl::string_view expression,
                                           const ExpressionInputs& inputs,
                                           std::optional<uint64_t> pushed);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_TABLES_DWARF_EXPRESSION_H_
