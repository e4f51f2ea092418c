#ifndef CAIRN_USERSPACE_TRACE_FIND_SYMBOL_SEARCH_H_
#define CAIRN_USERSPACE_TRACE_FIND_SYMBOL_SEARCH_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "userspace/base/strong_int.h"
#include "userspace/elf/symbol_table.h"
#include "userspace/trace/arguments/argument_places.h"

namespace cairn {

// An address at which calls arrive.
struct EntryPoint {
  std::string symbol;
  ElfAddress address;
  Linkage linkage = Linkage::kGlobal;
};

// The entry points of the function that `name` stands for: its own and its
// clones'. `name` is a symbol, a demangled name with or without its scope,
// template arguments and parameters, an address, or a pattern with * for
// several functions. The error lists candidates, and is NotFound if nothing
// goes by that name.
absl::StatusOr<std::vector<EntryPoint>> FindEntryPoints(
    const std::vector<Symbol>& symbols, absl::string_view name);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TRACE_FIND_SYMBOL_SEARCH_H_
