#ifndef CAIRN_USERSPACE_SYMBOLIZE_NATIVE_FOLDED_FUNCTIONS_H_
#define CAIRN_USERSPACE_SYMBOLIZE_NATIVE_FOLDED_FUNCTIONS_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "userspace/elf/dwarf_names/reader.h"
#include "userspace/elf/symbol_table.h"
#include "userspace/symbolize/find/debug_finder.h"

namespace cairn {

// Linkers and compilers keep one copy of functions whose code is identical,
// which is called folding. An address in that copy cannot tell which of them
// was called. This finds such copies in one binary, and tells them from one
// function with several names (aliases), which looks the same in a symbol
// table.
//
// It caches the answer for each address that has several names. Some answers
// need a list of all the functions that DWARF defines, which is slow to make,
// so that is read on first need and kept.
class FoldedFunctions {
 public:
  // Gives a new reader of the binary's DWARF, or null if there is none.
  using DwarfOpener = std::function<std::unique_ptr<dwarf::Reader>()>;

  FoldedFunctions(const ModuleFiles& files, DwarfOpener open_dwarf);

  // "a or b [folded]" for the code of `symbol`, which is from `table`. Empty if
  // that code is one function's.
  std::string NameOf(SymbolTable& table, const Symbol& symbol);

  // Tells of a function that DWARF gives no code, and that looks like the one
  // at `start`. If DWARF defines it all the same, GCC has folded it into that
  // one.
  void AddRemains(SymbolTable& table, const Symbol& remains, ElfAddress start);

  // If so, its answers are no better than without DWARF.
  bool lacked_memory() const { return lacked_memory_; }
  uint64_t resident_bytes() const;

 private:
  using Names = std::set<std::string>;

  // What the DWARF of the whole binary says. Empty if it could not all be read.
  struct Definitions {
    absl::flat_hash_set<size_t> linkage_name_hashes;
    // Only the addresses at which several functions start.
    absl::flat_hash_map<ElfAddress, Names> shared_starts;
  };

  Names FunctionsAmong(SymbolTable& table, const std::vector<Symbol>& symbols);
  void DropAliases(SymbolTable& table, const std::vector<Symbol>& all,
                   std::vector<Symbol>& plain);
  bool HasRust(SymbolTable& table);
  bool IsDefined(const Symbol& symbol);
  const Definitions& definitions();

  DwarfOpener open_dwarf_;
  bool lacked_memory_ = false;
  bool linked_by_gold_ = false;
  bool linker_can_fold_ = false;
  std::optional<bool> has_rust_;
  std::optional<Definitions> definitions_;
  absl::flat_hash_map<ElfAddress, std::string> names_;  // By start.
  absl::flat_hash_map<ElfAddress, Names> remains_;
  uint64_t text_bytes_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_NATIVE_FOLDED_FUNCTIONS_H_
