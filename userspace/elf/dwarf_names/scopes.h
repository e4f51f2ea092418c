#ifndef CAIRN_USERSPACE_ELF_DWARF_NAMES_SCOPES_H_
#define CAIRN_USERSPACE_ELF_DWARF_NAMES_SCOPES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "userspace/elf/dwarf_names/unit.h"
#include "userspace/elf/source_frame.h"

namespace cairn::dwarf {

// Finds the functions and inlined calls of one compilation unit that hold some
// addresses. The constructor makes one pass over the unit's entries. It keeps
// the tree of scopes (functions, inlined calls, classes and namespaces), and
// the innermost scope at each address. Names are read only when asked for, and
// ChainAt caches them, since many addresses share a function.
class Scopes {
 public:
  // `starts` has the start of each piece of the function's code, if it has any.
  using FunctionVisitor = absl::FunctionRef<void(
      const SourceFrame& function, absl::Span<const ElfAddress> starts)>;

  // `addresses` ascend.
  Scopes(Unit& unit, absl::Span<const uint64_t> addresses);

  // For the address at `index`. `innermost` has the line table's answer.
  InlineChain ChainAt(size_t index, SourceFrame innermost);
  // Addresses with the same number differ only in their own lines.
  uint32_t ScopeAt(size_t index) const { return innermost_[index]; }
  // Each function that the unit defines, wherever its code is.
  void ListFunctions(FunctionVisitor visit);

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  // A function, an inlined call, a namespace or a class, in the unit's order.
  struct Scope {
    uint64_t begin;  // Its entry, and its children after that.
    uint64_t end;
    uint32_t parent;
    uint16_t tag;
    bool is_wanted;  // Its function holds one of the addresses.
  };

  bool Scan(absl::Span<const uint64_t> addresses);
  bool Claim(const Entry& entry, absl::Span<const uint64_t> addresses);
  // A function's names and declaration. The frame's own file and line are left
  // for the caller to fill in.
  SourceFrame FunctionOf(EntryPlace place, int depth);
  std::string Qualified(uint64_t offset, std::string name, int depth);

  Unit& unit_;
  std::vector<Scope> scopes_;
  std::vector<uint64_t> definitions_;  // The entries of functions.
  std::vector<uint32_t> innermost_;    // For each address.
  absl::flat_hash_map<uint32_t, SourceFrame> functions_;  // By scope.
};

}  // namespace cairn::dwarf

#endif  // CAIRN_USERSPACE_ELF_DWARF_NAMES_SCOPES_H_
