#ifndef CAIRN_USERSPACE_ELF_DWARF_TYPES_ENTRIES_H_
#define CAIRN_USERSPACE_ELF_DWARF_TYPES_ENTRIES_H_

// Reading debugging information entries (DIEs), for this folder alone. An
// attribute is also looked for in an entry's abstract origin and declaration.

#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"

namespace cairn::die {

// Corrupt DWARF can nest without end, or refer to itself.
inline constexpr int kMaxDepth = 64;

int Tag(Dwarf_Die entry);
bool IsRecord(Dwarf_Die entry);
bool Has(Dwarf_Die entry, unsigned attribute);
bool Flag(Dwarf_Die entry, unsigned attribute);
absl::string_view Text(Dwarf_Die entry, unsigned attribute);
absl::string_view Name(Dwarf_Die entry);
std::optional<uint64_t> Number(Dwarf_Die entry, unsigned attribute);
std::optional<Dwarf_Die> Reference(Dwarf_Die entry, unsigned attribute);
// None for void. A stub stands for the type in its type unit.
std::optional<Dwarf_Die> TypeOf(Dwarf_Die entry);
// The same, past typedefs and qualifiers.
std::optional<Dwarf_Die> BareTypeOf(Dwarf_Die entry);
// The end of the chain of abstract origins, which may be `entry` itself.
Dwarf_Die Origin(Dwarf_Die entry);
std::vector<Dwarf_Die> Children(Dwarf_Die entry);

// Visits all below `root`, with the namespaces and classes around each entry
// as "a::b::".
using Visitor = absl::FunctionRef<void(Dwarf_Die, const std::string& scope)>;
void Walk(Dwarf_Die root, Visitor visit);

}  // namespace cairn::die

#endif  // CAIRN_USERSPACE_ELF_DWARF_TYPES_ENTRIES_H_
