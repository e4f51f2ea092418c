#include "userspace/elf/dwarf_types/signature_reader.h"

#include <dwarf.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/elf/dwarf_types/locations.h"

namespace cairn {
namespace {

// Codes from after DWARF 5, which our dwarf.h lacks.
constexpr int kLanguageCxx17 = 0x2a;
constexpr int kLanguageCxx20 = 0x2b;
constexpr int kLanguageC17 = 0x2c;

bool IsLanguageC(int language) {
  return language == DW_LANG_C89 || language == DW_LANG_C ||
         language == DW_LANG_C99 || language == DW_LANG_C11 ||
         language == kLanguageC17;
}

bool IsLanguageCxx(int language) {
  return language == DW_LANG_C_plus_plus ||
         language == DW_LANG_C_plus_plus_03 ||
         language == DW_LANG_C_plus_plus_11 ||
         language == DW_LANG_C_plus_plus_14 || language == kLanguageCxx17 ||
         language == kLanguageCxx20;
}

absl::string_view SymbolNameOf(Dwarf_Die function) {
  const absl::string_view name = die::Text(function, DW_AT_linkage_name);
  return name.empty() ? die::Name(function) : name;
}

bool HasRangeFrom(Dwarf_Die function, ElfAddress entry) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  ptrdiff_t next = 0;
  while ((next = dwarf_ranges(&function, next, &base, &start, &end)) > 0) {
    if (start == entry.value()) return true;
  }
  return false;
}

bool UnitHolds(Dwarf_Die unit, ElfAddress address) {
  // The ranges of a split unit are its skeleton's.
  if (Dwarf_Attribute ranges;
      dwarf_attr_integrate(&unit, DW_AT_ranges, &ranges) != nullptr) {
    dwarf_cu_die(ranges.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr,
                 nullptr);
  }
  return dwarf_haspc(&unit, address.value()) == 1;
}

std::optional<Dwarf_Die> FindFunctionIn(Dwarf_Die unit, ElfAddress entry,
                                        absl::string_view symbol) {
  std::optional<Dwarf_Die> best;
  int best_score = 0;
  die::Walk(unit, [&](Dwarf_Die function, const std::string& /*scope*/) {
    if (die::Tag(function) != DW_TAG_subprogram ||
        dwarf_hasattr(&function, DW_AT_declaration) != 0) {
      return;
    }
    // GCC gives no address to a function that it found identical to another.
    const int score = (SymbolNameOf(function) == symbol ? 3 : 0) +
                      (HasRangeFrom(function, entry) ? 2 : 0);
    if (score > best_score) {
      best = function;
      best_score = score;
    }
  });
  return best;
}

std::vector<Dwarf_Die> ParameterEntries(Dwarf_Die function) {
  std::vector<Dwarf_Die> parameters;
  for (const Dwarf_Die& child : die::Children(function)) {
    if (die::Tag(child) == DW_TAG_GNU_formal_parameter_pack) {
      std::ranges::copy(die::Children(child), std::back_inserter(parameters));
    } else if (die::Tag(child) == DW_TAG_formal_parameter &&
               !die::Flag(child, DW_AT_variable_parameter)) {  // Go's results.
      parameters.push_back(child);
    }
  }
  return parameters;
}

// A copy of a function may list its parameters in any order, or not at all.
// These are in the order of the source, each the copy's own entry if it has
// one.
std::vector<Dwarf_Die> OrderedParameters(Dwarf_Die function) {
  std::vector<Dwarf_Die> own = ParameterEntries(function);
  const std::vector<Dwarf_Die> all = ParameterEntries(die::Origin(function));
  if (all.size() < own.size()) return own;
  std::vector<Dwarf_Die> ordered;
  for (const Dwarf_Die& declared : all) {
    const auto match = std::ranges::find_if(own, [&](Dwarf_Die parameter) {
      return die::Origin(parameter).addr == declared.addr;
    });
    if (match != own.end()) {
      ordered.push_back(*match);
    } else if (ordered.empty() || !die::Flag(declared, DW_AT_artificial)) {
      // Not the hidden ones after `this`, which only some constructors take.
      ordered.push_back(declared);
    }
  }
  return ordered;
}

bool HasChildTagged(Dwarf_Die parent, int tag) {
  return std::ranges::any_of(die::Children(parent), [&](Dwarf_Die child) {
    return die::Tag(child) == tag;
  });
}

int ClangVersion(absl::string_view producer) {
  constexpr absl::string_view kMark = "clang version ";
  const size_t mark = producer.find(kMark);
  if (mark == absl::string_view::npos) return 0;
  const std::string version(producer.substr(mark + kMark.size()));
  return static_cast<int>(std::strtol(version.c_str(), nullptr, 10));
}

bool IsOptimized(Dwarf_Die function, absl::string_view producer) {
  if (std::ranges::any_of(ParameterEntries(function), HasLocationList)) {
    return true;
  }
  if (absl::StartsWith(producer, "GNU ")) {
    const size_t level = producer.rfind(" -O");
    return level != absl::string_view::npos &&
           !absl::StartsWith(producer.substr(level), " -O0");
  }
  return die::Has(function, DW_AT_call_all_calls) ||
         die::Has(function, DW_AT_GNU_all_call_sites);
}

void FindUsesIn(Dwarf_Die unit, Dwarf_Die function, Signature& signature) {
  const void* origin = die::Origin(function).addr;
  die::Walk(unit, [&](Dwarf_Die entry, const std::string& /*scope*/) {
    const int tag = die::Tag(entry);
    if (tag == DW_TAG_inlined_subroutine) {
      signature.is_inlined_in_unit |= die::Origin(entry).addr == origin;
    } else if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) {
      const Dwarf_Die callee =
          die::Reference(entry, DW_AT_call_origin).value_or(entry);
      signature.is_called_in_unit |= die::Origin(callee).addr == origin;
    }
  });
}

Parameter ReadParameter(Dwarf_Die described, DwarfTypes& types) {
  Parameter parameter{.name = std::string(die::Name(described)),
                      .type_name = SpellTypeOf(described),
                      .type = types.TypeOf(described)};
  const std::optional<Dwarf_Die> type = die::BareTypeOf(described);
  if (type && (die::Tag(*type) == DW_TAG_reference_type ||
               die::Tag(*type) == DW_TAG_rvalue_reference_type)) {
    const TypeRef referent = types.TypeOf(*type);
    if (referent->kind != ValueType::Kind::kOpaque) {
      parameter.referent = referent;
    }
  }
  return parameter;
}

// Without a prototype, a caller passes a double for a float.
void PromoteFloat(Parameter& parameter) {
  ValueType type = *parameter.type;
  if (type.kind != ValueType::Kind::kFloat || type.size != 4) return;
  type.size = type.alignment = type.natural_alignment = 8;
  parameter.type = std::make_shared<const ValueType>(type);
  parameter.at_entry = {};
}

void GiveUniqueNames(std::vector<Parameter>& parameters) {
  absl::flat_hash_set<std::string> taken;
  for (size_t i = 0; i < parameters.size(); ++i) {
    std::string& name = parameters[i].name;
    if (name.empty()) name = absl::StrCat("arg", i + 1);
    while (!taken.insert(name).second) absl::StrAppend(&name, "#", i + 1);
  }
}

std::optional<Signature> Describe(Dwarf_Die unit, Dwarf_Die function,
                                  ElfAddress entry, DwarfTypes& types) {
  // After link-time optimization, `unit` may mix languages.
  Dwarf_Die origin = die::Origin(function);
  Dwarf_Die source_unit = unit;
  dwarf_diecu(&origin, &source_unit, nullptr, nullptr);
  const int language = dwarf_srclang(
      die::Has(source_unit, DW_AT_language) ? &source_unit : &unit);
  const std::vector<Dwarf_Die> parameters = OrderedParameters(function);
  const bool is_prototyped = die::Flag(function, DW_AT_prototyped);
  // Assembly and -g1 name a function, and are silent on what it takes.
  if (parameters.empty() && !is_prototyped &&
      !HasChildTagged(source_unit, DW_TAG_base_type)) {
    return std::nullopt;
  }
  const absl::string_view producer = die::Text(unit, DW_AT_producer);
  Signature signature{
      .result = die::BareTypeOf(function) ? types.TypeOf(function) : nullptr,
      .is_variadic = HasChildTagged(origin, DW_TAG_unspecified_parameters),
      .claims_c_convention =
          (IsLanguageC(language) || IsLanguageCxx(language)) &&
          die::Number(function, DW_AT_calling_convention)
                  .value_or(DW_CC_normal) == DW_CC_normal,
      .is_optimized = IsOptimized(function, producer),
      .clang_version = ClangVersion(producer)};
  FindUsesIn(unit, function, signature);
  for (const Dwarf_Die& described : parameters) {
    Parameter parameter = ReadParameter(described, types);
    if (signature.is_optimized) {
      ReadLocations(function, entry, described, parameter);
    }
    if (IsLanguageC(language) && !is_prototyped) PromoteFloat(parameter);
    signature.parameters.push_back(std::move(parameter));
  }
  GiveUniqueNames(signature.parameters);
  return signature;
}

}  // namespace

std::optional<Signature> ReadSignature(const LibdwHandle& dwarf,
                                       DwarfTypes& types, ElfAddress entry,
                                       absl::string_view symbol) {
  for (const Dwarf_Die& unit : dwarf.Units()) {
    if (!UnitHolds(unit, entry)) continue;
    if (const auto function = FindFunctionIn(unit, entry, symbol)) {
      return Describe(unit, *function, entry, types);
    }
  }
  return std::nullopt;
}

bool WasInlined(const LibdwHandle& dwarf, absl::string_view name) {
  const std::string suffix = absl::StrCat("::", name);
  absl::flat_hash_set<const void*> named;
  absl::flat_hash_set<const void*> inlined;
  for (const Dwarf_Die& unit : dwarf.Units()) {
    die::Walk(unit, [&](Dwarf_Die entry, const std::string& scope) {
      const int tag = die::Tag(entry);
      if (tag == DW_TAG_inlined_subroutine ||
          die::Number(entry, DW_AT_inline).value_or(0) % 2 == DW_INL_inlined) {
        inlined.insert(die::Reference(entry, DW_AT_specification)
                           .value_or(die::Origin(entry))
                           .addr);
      }
      if (tag == DW_TAG_subprogram &&
          (SymbolNameOf(entry) == name ||
           absl::EndsWith(absl::StrCat("::", scope, die::Name(entry)),
                          suffix))) {
        named.insert(entry.addr);
      }
    });
  }
  return std::ranges::any_of(
      named, [&](const void* entry) { return inlined.contains(entry); });
}

}  // namespace cairn
