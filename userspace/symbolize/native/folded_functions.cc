#include "userspace/symbolize/native/folded_functions.h"

#include <algorithm>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/elf/section_reader.h"
#include "userspace/symbolize/demangle.h"

namespace cairn {
namespace {

constexpr uint64_t kMaxCommentBytes = 64 << 10;
// Listing the functions of more DWARF than this would take seconds.
constexpr uint64_t kMaxListedDwarfBytes = 64 << 20;
// Thousands of functions can share one copy, and a template's name is long.
constexpr size_t kMaxCandidateBytes = 160;
constexpr size_t kMaxCandidateListBytes = 2 * kMaxCandidateBytes + 16;
constexpr size_t kMaxFoldedNames = 8;

size_t HashOfName(absl::string_view name) {
  return absl::Hash<absl::string_view>()(WithoutCloneSuffix(name));
}

// C++ and Rust programs hardly ever give a function a second name, so names
// that differ when demangled are taken for different functions. The exception
// is the operators new and delete, which allocators make aliases of their
// malloc and free.
bool CannotBeAlias(const Symbol& symbol) {
  const absl::string_view start = symbol.name.substr(0, 4);
  return IsMangled(symbol.name) && start != "_Znw" && start != "_Zna" &&
         start != "_Zdl" && start != "_Zda";
}

// How C libraries spell their aliases: a weak name beside a strong one, a name
// that is reserved for the implementation, or an IFUNC beside its resolver.
bool IsLibraryAlias(const Symbol& symbol) {
  return symbol.is_weak || symbol.is_indirect ||
         absl::StartsWith(symbol.name, "__") ||
         absl::StartsWith(symbol.name, "_IO_");
}

// Such as je_malloc beside malloc, or open_v2 beside open@@V2.
bool IsPrivateSpelling(const Symbol& symbol, const std::vector<Symbol>& all) {
  return symbol.is_local && std::ranges::any_of(all, [&](const Symbol& other) {
           return !other.is_local && absl::StrContains(symbol.name, other.name);
         });
}

std::vector<Symbol> SymbolsOfSameCode(SymbolTable& table,
                                      const Symbol& symbol) {
  std::vector<Symbol> found;
  if (symbol.size == 0) return found;
  table.ForEachSized(symbol.start, symbol.start + 1, symbol.size, symbol.size,
                     [&](const Symbol& same) {
                       if (same.has_type && !same.name.empty()) {
                         found.push_back(same);
                       }
                     });
  return found;
}

// Keeps both ends, since a method's own name follows its class's arguments.
std::string ShortCandidate(std::string name) {
  if (name.size() <= kMaxCandidateBytes) return name;
  const auto start_of_letter = [&](size_t at) {
    while (at > 0 && (name[at] & 0xc0) == 0x80) --at;
    return at;
  };
  const size_t head = start_of_letter(kMaxCandidateBytes / 2);
  const size_t tail = start_of_letter(name.size() - kMaxCandidateBytes / 2);
  return name.replace(head, tail - head, "…");
}

std::string ListFolded(const std::set<std::string>& names) {
  std::string list;
  size_t listed = 0;
  for (const std::string& whole : names) {
    const std::string name = ShortCandidate(whole);
    if (listed == kMaxFoldedNames ||
        list.size() + name.size() > kMaxCandidateListBytes) {
      absl::StrAppend(&list, " or ", names.size() - listed, " more");
      break;
    }
    absl::StrAppend(&list, listed++ == 0 ? "" : " or ", name);
  }
  return list + " [folded]";
}

}  // namespace

FoldedFunctions::FoldedFunctions(const ModuleFiles& files,
                                 DwarfOpener open_dwarf)
    : open_dwarf_(std::move(open_dwarf)) {
  // GNU ld cannot fold, and is the one linker that leaves no signature.
  for (const FoundFile* file : {&files.binary, &files.debug}) {
    if (!*file) continue;
    const ElfFile& elf = *file->elf;
    SectionReader section(elf, elf.FindSection(".comment"));
    const absl::string_view tools = section.Read(0, kMaxCommentBytes);
    linked_by_gold_ |= elf.FindSection(".note.gnu.gold-version") != nullptr;
    linker_can_fold_ |= linked_by_gold_ ||
                        absl::StrContains(tools, "Linker: ") ||
                        absl::StrContains(tools, "mold ");
    if (absl::StrContains(tools, "rustc ")) has_rust_ = true;
  }
}

std::string FoldedFunctions::NameOf(SymbolTable& table, const Symbol& symbol) {
  if (const auto known = names_.find(symbol.start); known != names_.end()) {
    return known->second;
  }
  const std::vector<Symbol> symbols = SymbolsOfSameCode(table, symbol);
  Names functions = FunctionsAmong(table, symbols);
  // gold drops the symbol of a static function that it folds, but points its
  // DWARF at the copy.
  if (linked_by_gold_) {
    const auto& starts = definitions().shared_starts;
    if (const auto shared = starts.find(symbol.start); shared != starts.end()) {
      functions.insert(shared->second.begin(), shared->second.end());
    }
  }
  if (const auto remains = remains_.find(symbol.start);
      remains != remains_.end()) {
    if (functions.empty()) functions = {Demangle(symbol.name)};
    functions.insert(remains->second.begin(), remains->second.end());
  }
  std::string name = functions.size() > 1 ? ListFolded(functions) : "";
  if (symbols.size() > 1 || !name.empty()) {
    names_.emplace(symbol.start, name);
    text_bytes_ += name.size();
  }
  return name;
}

void FoldedFunctions::AddRemains(SymbolTable& table, const Symbol& remains,
                                 ElfAddress start) {
  if (!IsDefined(remains)) return;
  const Symbol best_alias = table.Covering(remains.start).value_or(remains);
  if (remains_[start].insert(Demangle(best_alias.name)).second) {
    text_bytes_ += best_alias.name.size() + sizeof(std::string);
    names_.erase(start);
  }
}

// Empty if there is just one function.
FoldedFunctions::Names FoldedFunctions::FunctionsAmong(
    SymbolTable& table, const std::vector<Symbol>& symbols) {
  if (symbols.size() < 2) return {};
  Names functions;
  Names spellings;
  std::vector<Symbol> plain;
  for (const Symbol& symbol : symbols) {
    if (symbol.is_old_version) continue;
    std::string name = Demangle(symbol.name);
    if (CannotBeAlias(symbol)) {
      functions.insert(name);
    } else {
      plain.push_back(symbol);
    }
    spellings.insert(std::move(name));
  }
  if (spellings.size() < 2) return {};
  if (!plain.empty()) DropAliases(table, symbols, plain);
  for (const Symbol& symbol : plain) functions.insert(Demangle(symbol.name));
  return functions.size() > 1 ? functions : Names();
}

// Leaves one symbol in `plain` for each function. In doubt it leaves more,
// since listing an alias is clumsy, and omitting the function that ran is
// wrong.
void FoldedFunctions::DropAliases(SymbolTable& table,
                                  const std::vector<Symbol>& all,
                                  std::vector<Symbol>& plain) {
  const auto keep_best = [&] {
    plain = {*std::ranges::min_element(plain, IsBetterAlias)};
  };
  const bool is_library = std::ranges::any_of(plain, IsLibraryAlias);
  if (is_library && !linker_can_fold_) return keep_best();
  // Rust merges exported functions too, and keeps DWARF for only one of them.
  if (!HasRust(table)) {
    // A C compiler must give each exported function an address of its own.
    if (!linker_can_fold_ && std::ranges::none_of(plain, &Symbol::is_local)) {
      return keep_best();
    }
    // A folded function is still defined in DWARF, and an alias never is.
    if (std::ranges::any_of(all, [&](auto& s) { return IsDefined(s); })) {
      std::erase_if(plain, [&](const Symbol& s) { return !IsDefined(s); });
      return;
    }
  }
  if (is_library) return keep_best();
  std::erase_if(plain,
                [&](const Symbol& s) { return IsPrivateSpelling(s, all); });
}

bool FoldedFunctions::HasRust(SymbolTable& table) {
  // Older versions of rustc do not sign .comment.
  if (!has_rust_) has_rust_ = !table.Named("rust_eh_personality").empty();
  return *has_rust_;
}

bool FoldedFunctions::IsDefined(const Symbol& symbol) {
  return definitions().linkage_name_hashes.contains(HashOfName(symbol.name));
}

const FoldedFunctions::Definitions& FoldedFunctions::definitions() {
  if (definitions_) return *definitions_;
  Definitions found;
  absl::flat_hash_map<ElfAddress, std::string> first_names;
  const auto add = [&](const SourceFrame& function,
                       absl::Span<const ElfAddress> starts) {
    // An assembler describes every symbol as a function, but with no line.
    if (function.declaration_line == 0) return;
    found.linkage_name_hashes.insert(HashOfName(function.linkage_name));
    if (!linked_by_gold_ || starts.empty()) return;
    const std::string name = IsMangled(function.linkage_name)
                                 ? Demangle(function.linkage_name)
                                 : function.name;
    for (const ElfAddress start : starts) {
      const std::string& first =
          first_names.try_emplace(start, name).first->second;
      if (first == name) continue;
      found.shared_starts[start].insert({first, name});
      text_bytes_ += name.size() + sizeof(std::string);
    }
  };
  const std::unique_ptr<dwarf::Reader> dwarf = open_dwarf_();
  if (!dwarf || !dwarf->ListFunctions(kMaxListedDwarfBytes, add)) found = {};
  lacked_memory_ = dwarf && dwarf->lacked_memory();
  return definitions_.emplace(std::move(found));
}

uint64_t FoldedFunctions::resident_bytes() const {
  const size_t hashes =
      definitions_ ? definitions_->linkage_name_hashes.capacity() : 0;
  return text_bytes_ + hashes * sizeof(size_t) +
         names_.capacity() * sizeof(decltype(names_)::value_type);
}

}  // namespace cairn
