#include "userspace/elf/dwarf_types/entries.h"

#include <dwarf.h>

#include "absl/strings/str_cat.h"

namespace cairn::die {
namespace {

void WalkScope(Dwarf_Die parent, const std::string& scope, int depth,
               Visitor visit) {
  if (depth > kMaxDepth) return;
  for (const Dwarf_Die& child : Children(parent)) {
    visit(child, scope);
    if (Tag(child) == DW_TAG_namespace || IsRecord(child)) {
      WalkScope(child, absl::StrCat(scope, Name(child), "::"), depth + 1,
                visit);
    } else {
      WalkScope(child, scope, depth + 1, visit);
    }
  }
}

}  // namespace

int Tag(Dwarf_Die entry) { return dwarf_tag(&entry); }

bool IsRecord(Dwarf_Die entry) {
  const int tag = Tag(entry);
  return tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
         tag == DW_TAG_union_type;
}

bool Has(Dwarf_Die entry, unsigned attribute) {
  return dwarf_hasattr_integrate(&entry, attribute) != 0;
}

bool Flag(Dwarf_Die entry, unsigned attribute) {
  Dwarf_Attribute found;
  bool flag = false;
  dwarf_formflag(dwarf_attr_integrate(&entry, attribute, &found), &flag);
  return flag;
}

absl::string_view Text(Dwarf_Die entry, unsigned attribute) {
  Dwarf_Attribute found;
  return absl::NullSafeStringView(
      dwarf_formstring(dwarf_attr_integrate(&entry, attribute, &found)));
}

absl::string_view Name(Dwarf_Die entry) { return Text(entry, DW_AT_name); }

std::optional<uint64_t> Number(Dwarf_Die entry, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&entry, attribute, &found),
                      &number) != 0) {
    return std::nullopt;
  }
  return number;
}

std::optional<Dwarf_Die> Reference(Dwarf_Die entry, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Die target;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, attribute, &found),
                        &target) == nullptr) {
    return std::nullopt;
  }
  return target;
}

std::optional<Dwarf_Die> TypeOf(Dwarf_Die entry) {
  const std::optional<Dwarf_Die> type = Reference(entry, DW_AT_type);
  if (!type) return std::nullopt;
  return Reference(*type, DW_AT_signature).value_or(*type);
}

std::optional<Dwarf_Die> BareTypeOf(Dwarf_Die entry) {
  std::optional<Dwarf_Die> type = TypeOf(entry);
  if (!type || dwarf_peel_type(&*type, &*type) != 0) return std::nullopt;
  return Reference(*type, DW_AT_signature).value_or(*type);
}

Dwarf_Die Origin(Dwarf_Die entry) {
  for (int depth = 0; depth < kMaxDepth; ++depth) {
    const std::optional<Dwarf_Die> origin =
        Reference(entry, DW_AT_abstract_origin);
    if (!origin) break;
    entry = *origin;
  }
  return entry;
}

std::vector<Dwarf_Die> Children(Dwarf_Die entry) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int end = dwarf_child(&entry, &child); end == 0;
       end = dwarf_siblingof(&child, &child)) {
    children.push_back(child);
  }
  return children;
}

void Walk(Dwarf_Die root, Visitor visit) { WalkScope(root, "", 0, visit); }

}  // namespace cairn::die
