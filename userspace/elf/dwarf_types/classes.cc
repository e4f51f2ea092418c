#include "userspace/elf/dwarf_types/classes.h"

#include <dwarf.h>

#include "absl/strings/match.h"

namespace cairn {
namespace {

// DW_TAG_reference_type or DW_TAG_rvalue_reference_type if all that `method`
// takes is such a reference to `record`, else 0.
int SelfReferenceTaken(Dwarf_Die method, Dwarf_Die record) {
  std::vector<Dwarf_Die> parameters = die::Children(method);
  std::erase_if(parameters, [](Dwarf_Die child) {
    return die::Tag(child) != DW_TAG_formal_parameter ||
           die::Flag(child, DW_AT_artificial);
  });
  if (parameters.size() != 1) return 0;
  const std::optional<Dwarf_Die> reference = die::BareTypeOf(parameters[0]);
  if (!reference) return 0;
  const int tag = die::Tag(*reference);
  const std::optional<Dwarf_Die> target = die::BareTypeOf(*reference);
  return (tag == DW_TAG_reference_type ||
          tag == DW_TAG_rvalue_reference_type) &&
                 target && target->addr == record.addr
             ? tag
             : 0;
}

bool IsUserProvided(Dwarf_Die method) {
  return !die::Flag(method, DW_AT_artificial) &&
         !die::Flag(method, DW_AT_deleted) &&
         die::Number(method, DW_AT_defaulted) != DW_DEFAULTED_in_class;
}

}  // namespace

bool ForbidsBitwiseCopy(Dwarf_Die record) {
  const absl::string_view name = die::Name(record);
  // Clang only declares it, and leaves the rest to the C++ library's own DWARF.
  if (absl::StartsWith(name, "basic_string<")) return true;
  const absl::string_view constructor = name.substr(0, name.find('<'));
  bool lost_implicit_copy = false;
  bool can_copy_or_move = false;
  for (const Dwarf_Die& child : die::Children(record)) {
    if (die::Number(child, DW_AT_virtuality).value_or(0) != 0) return true;
    if (die::Tag(child) != DW_TAG_subprogram) continue;
    const absl::string_view method = die::Name(child);
    if (absl::StartsWith(method, "~") && IsUserProvided(child)) return true;
    const int taken = SelfReferenceTaken(child, record);
    if (method == constructor && taken != 0) {
      if (IsUserProvided(child)) return true;
      lost_implicit_copy = true;
      can_copy_or_move |= !die::Flag(child, DW_AT_deleted);
    }
    lost_implicit_copy |= method == "operator=" &&
                          taken == DW_TAG_rvalue_reference_type &&
                          !die::Flag(child, DW_AT_artificial);
  }
  return lost_implicit_copy && !can_copy_or_move;
}

}  // namespace cairn
