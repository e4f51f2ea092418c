#include "userspace/elf/dwarf_names/scopes.h"

#include <dwarf.h>

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace cairn::dwarf {
namespace {

constexpr size_t kMaxNesting = 4096;
constexpr int kMaxReferences = 8;
constexpr int kMaxQualifiers = 16;

bool IsFunctionTag(uint64_t tag) {
  return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
}

bool IsClassTag(uint64_t tag) {
  return tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
         tag == DW_TAG_union_type;
}

}  // namespace

Scopes::Scopes(Unit& unit, absl::Span<const uint64_t> addresses)
    : unit_(unit), innermost_(addresses.size(), kNone) {
  if (Scan(addresses)) return;
  unit.file().health().damaged = true;
  innermost_.assign(addresses.size(), kNone);
}

// No subtree can be skipped: any may hold a local class's methods.
bool Scopes::Scan(absl::Span<const uint64_t> addresses) {
  const Abbreviations& abbreviations = unit_.abbreviations();
  const uint64_t first = unit_.first_entry();
  ByteReader reader(
      unit_.file().section(File::kInfo).Read(first, unit_.end() - first));
  if (!unit_.file().health().Spend(reader.remaining())) return false;
  std::vector<uint32_t> outer;  // What `current` was as each open entry began.
  uint32_t current = kNone;
  Entry entry;
  do {
    const uint64_t offset = first + reader.position();
    const Abbreviations::Layout* layout = abbreviations.ReadLayout(reader);
    if (layout == nullptr) {
      if (outer.empty()) return false;
      if (current != outer.back()) scopes_[current].end = offset;
      current = outer.back();
      outer.pop_back();
      continue;
    }
    const uint64_t tag = layout->tag;
    const bool is_function = IsFunctionTag(tag);
    bool is_wanted = false;
    // What was inlined into dropped code may seem to have an address, and what
    // was inlined into most other code is of no interest.
    if ((tag == DW_TAG_subprogram && !layout->is_declaration) ||
        (tag == DW_TAG_inlined_subroutine && current != kNone &&
         scopes_[current].is_wanted)) {
      abbreviations.ReadEntry(reader, *layout, entry);
      if (tag == DW_TAG_subprogram) definitions_.push_back(offset);
      is_wanted = Claim(entry, addresses) || tag != DW_TAG_subprogram;
    } else {
      abbreviations.SkipEntry(reader, *layout);
    }
    if (layout->has_children) outer.push_back(current);
    if (is_wanted || (layout->has_children && (is_function || IsClassTag(tag) ||
                                               tag == DW_TAG_namespace))) {
      scopes_.push_back(
          {offset, offset, current, static_cast<uint16_t>(tag), is_wanted});
      if (layout->has_children) current = scopes_.size() - 1;
    }
  } while (!outer.empty() && !reader.empty() && outer.size() < kMaxNesting);
  return reader.ok() && outer.size() < kMaxNesting;
}

// Gives the entry's addresses to the scope that is about to be added for it.
// False if it holds none of them.
bool Scopes::Claim(const Entry& entry, absl::Span<const uint64_t> addresses) {
  bool holds_any = false;
  unit_.ForEachRange(entry, [&](uint64_t begin, uint64_t end) {
    for (auto address = std::ranges::lower_bound(addresses, begin);
         address != addresses.end() && *address < end &&
         unit_.file().health().Spend(1);
         ++address) {
      innermost_[address - addresses.begin()] = scopes_.size();
      holds_any = true;
    }
  });
  return holds_any;
}

SourceFrame Scopes::FunctionOf(EntryPlace place, int depth) {
  SourceFrame function;
  EntryPlace declaration = place;
  Entry entry;
  for (int i = 0; i < kMaxReferences && place.unit != nullptr &&
                  place.unit->ReadEntry(place.offset, entry);
       ++i) {
    Unit& unit = *place.unit;
    declaration = place;
    if (function.name.empty()) {
      function.name = std::string(unit.Text(entry.Find(kName)));
    }
    if (function.linkage_name.empty()) {
      function.linkage_name = std::string(unit.Text(entry.Find(kLinkageName)));
    }
    if (function.declaration_line == 0) {
      function.declaration_line = entry.Number(kDeclLine);
    }
    if (function.declaration_file.empty() && entry.Find(kDeclFile) != nullptr) {
      function.declaration_file = unit.lines().PathOf(entry.Number(kDeclFile));
    }
    const Value* origin = entry.Find(kAbstractOrigin);
    place =
        unit.Target(origin != nullptr ? origin : entry.Find(kSpecification));
  }
  // GCC gives no linkage name to what is private to its file.
  const bool needs_qualifiers = function.linkage_name.empty() || depth > 0;
  if (function.linkage_name.empty()) function.linkage_name = function.name;
  if (needs_qualifiers && declaration.unit == &unit_ &&
      !function.name.empty()) {
    function.name =
        Qualified(declaration.offset, std::move(function.name), depth);
  }
  return function;
}

std::string Scopes::Qualified(uint64_t offset, std::string name, int depth) {
  uint32_t index =
      std::ranges::lower_bound(scopes_, offset, {}, &Scope::begin) -
      scopes_.begin() - 1;
  while (index != kNone && scopes_[index].end <= offset) {
    index = scopes_[index].parent;
  }
  Entry entry;
  for (bool is_member = false; index != kNone && ++depth < kMaxQualifiers;
       index = scopes_[index].parent, is_member = true) {
    const Scope& scope = scopes_[index];
    if (IsFunctionTag(scope.tag)) {
      if (!is_member) break;
      const std::string outer = FunctionOf({&unit_, scope.begin}, depth).name;
      return outer.empty() ? name : absl::StrCat(outer, "::", name);
    }
    if (!unit_.ReadEntry(scope.begin, entry)) break;
    absl::string_view own = unit_.Text(entry.Find(kName));
    if (own.empty() && scope.tag == DW_TAG_namespace) {
      own = "(anonymous namespace)";
    } else if (own.empty()) {
      own =
          absl::StartsWith(name, "operator()") ? "{lambda}" : "{unnamed type}";
    }
    name = absl::StrCat(own, "::", name);
  }
  return name;
}

InlineChain Scopes::ChainAt(size_t index, SourceFrame innermost) {
  InlineChain chain;
  SourceFrame place = std::move(innermost);
  Entry entry;
  for (uint32_t i = innermost_[index]; i != kNone; i = scopes_[i].parent) {
    const Scope& scope = scopes_[i];
    const auto [function, is_new] = functions_.try_emplace(i);
    if (is_new) function->second = FunctionOf({&unit_, scope.begin}, 0);
    SourceFrame& frame = chain.emplace_back(function->second);
    frame.file = std::move(place.file);
    frame.line = place.line;
    frame.discriminator = place.discriminator;
    if (scope.tag == DW_TAG_subprogram) return chain;
    if (!unit_.ReadEntry(scope.begin, entry)) return {};
    place.file = entry.Find(kCallFile) != nullptr
                     ? unit_.lines().PathOf(entry.Number(kCallFile))
                     : "";
    place.line = entry.Number(kCallLine);
    place.discriminator = entry.Number(kDiscriminator);
  }
  // Assembly has lines and often no functions.
  if (!place.file.empty()) chain.push_back(std::move(place));
  return chain;
}

void Scopes::ListFunctions(FunctionVisitor visit) {
  Entry entry;
  std::vector<ElfAddress> starts;
  for (const uint64_t offset : definitions_) {
    if (!unit_.ReadEntry(offset, entry)) return;
    starts.clear();
    unit_.ForEachRange(entry, [&](uint64_t begin, uint64_t /*end*/) {
      starts.emplace_back(begin);
    });
    visit(FunctionOf({&unit_, offset}, 0), starts);
  }
}

}  // namespace cairn::dwarf
