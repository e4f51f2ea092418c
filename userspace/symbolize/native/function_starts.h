#ifndef CAIRN_USERSPACE_SYMBOLIZE_NATIVE_FUNCTION_STARTS_H_
#define CAIRN_USERSPACE_SYMBOLIZE_NATIVE_FUNCTION_STARTS_H_

#include <memory>
#include <optional>
#include <utility>

#include "userspace/base/unique_fd.h"
#include "userspace/symbolize/code_names.h"
#include "userspace/unwind/tables/module_rules.h"

namespace cairn {

// Finds where the functions of a binary begin, by its unwind tables, which
// stripping leaves in place. That lets addresses without a name be grouped by
// function. Nothing is read until the first lookup, and the tables are kept
// from then on.
class FunctionStarts {
 public:
  // With a null `binary`, no start is known.
  explicit FunctionStarts(SharedFd binary) : binary_(std::move(binary)) {}

  std::optional<ElfAddress> Of(ElfAddress address) {
    if (binary_) rules_ = ModuleRules::Open(std::exchange(binary_, nullptr));
    return rules_ ? rules_->FunctionStart(address) : std::nullopt;
  }

  // All there is to say of code that has no name.
  CodeNames Unnamed(ElfAddress address) {
    const uint64_t offset = address - Of(address).value_or(address);
    if (offset > UINT32_MAX) return {};
    return {.offset_in_symbol = static_cast<uint32_t>(offset)};
  }

 private:
  SharedFd binary_;  // Until it is opened.
  std::unique_ptr<ModuleRules> rules_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_NATIVE_FUNCTION_STARTS_H_
