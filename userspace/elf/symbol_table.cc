#include "userspace/elf/symbol_table.h"

#include <elf.h>

#include <algorithm>
#include <tuple>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "userspace/base/byte_reader.h"

namespace cairn {
namespace {

constexpr uint64_t kMaxSymbols = 1 << 24;
constexpr uint64_t kSymbolsPerRead = 1 << 13;
constexpr int kMaxOverlappingSymbols = 4096;
constexpr uint16_t kHiddenVersion = 0x8000;

auto AliasCost(const Symbol& symbol) {
  // The vDSO's plain names would look like libc's functions of the same name.
  const size_t underscores = absl::StartsWith(symbol.name, "__vdso_")
                                 ? 0
                                 : symbol.name.find_first_not_of('_');
  return std::tuple(symbol.is_local, underscores, symbol.is_old_version,
                    symbol.is_weak, symbol.name.size(), symbol.name);
}

// NASM's "function.loop" and "..@1.loop", a kept ".L1", and ARM's "$x".
bool IsInnerLabel(const Symbol& symbol) {
  return symbol.name.empty() || (symbol.is_local && !symbol.has_type &&
                                 (absl::StrContains(symbol.name, '.') ||
                                  absl::StartsWith(symbol.name, "$")));
}

const ElfSection* SectionOfType(const ElfFile& file, uint32_t type) {
  const auto found =
      std::ranges::find(file.sections(), type, &ElfSection::type);
  return found == file.sections().end() ? nullptr : &*found;
}

Elf64_Sym ReadElfSymbol(const ElfFile& file, ByteReader& reader) {
  if (file.is_64_bit()) return reader.Read<Elf64_Sym>();
  const auto s = reader.Read<Elf32_Sym>();
  return {s.st_name, s.st_info, s.st_other, s.st_shndx, s.st_value, s.st_size};
}

// By section index: whether the section's symbols are wanted.
std::vector<bool> CodeSections(const ElfFile& file) {
  std::vector<bool> is_code(file.sections().size() + 1);
  for (const ElfSection& section : file.sections()) {
    if ((section.flags & SHF_EXECINSTR) == 0 || section.size == 0) continue;
    if (file.is_relocatable() && absl::StartsWith(section.name, ".init")) {
      continue;
    }
    is_code[section.index] = true;
    if (file.is_relocatable()) break;
  }
  return is_code;
}

}  // namespace

bool IsBetterAlias(const Symbol& a, const Symbol& b) {
  return AliasCost(a) < AliasCost(b);
}

absl::StatusOr<SymbolTable> SymbolTable::Read(const ElfFile& file) {
  return Read(file, SectionOfType(file, SHT_SYMTAB) != nullptr
                        ? Kind::kFull
                        : Kind::kDynamic);
}

absl::StatusOr<SymbolTable> SymbolTable::Read(const ElfFile& file, Kind kind) {
  SymbolTable table;
  const ElfSection* section =
      SectionOfType(file, kind == Kind::kFull ? SHT_SYMTAB : SHT_DYNSYM);
  if (section == nullptr) return table;
  SectionReader symbols(file, section);
  SectionReader versions(file, kind == Kind::kDynamic
                                   ? SectionOfType(file, SHT_GNU_versym)
                                   : nullptr);
  table.names_ = SectionReader(file, file.LinkedSection(*section));
  const uint64_t stride =
      file.is_64_bit() ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
  const uint64_t count = symbols.size() / stride;
  if (count > kMaxSymbols) return absl::DataLossError("too many symbols");

  const std::vector<bool> is_code = CodeSections(file);
  const uint64_t thumb_bit = file.machine() == EM_ARM ? 1 : 0;
  for (const ElfSection& code : file.sections()) {
    if (!is_code[code.index]) continue;
    table.section_ends_.push_back(code.address + code.size);
  }
  table.entries_.reserve(count);
  for (uint64_t i = 0; i < count && !symbols.damaged(); ++i) {
    if (i % kSymbolsPerRead == 0) symbols.Forget();
    ByteReader reader(symbols.Read(i * stride, stride));
    const Elf64_Sym symbol = ReadElfSymbol(file, reader);
    const int type = ELF64_ST_TYPE(symbol.st_info);
    if (symbol.st_shndx >= is_code.size() || !is_code[symbol.st_shndx] ||
        symbol.st_size > UINT32_MAX ||
        (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)) {
      continue;
    }
    if (symbol.st_name >= table.names_.size()) {
      return absl::DataLossError("damaged symbol names");
    }
    table.has_local_symbols_ |= ELF64_ST_BIND(symbol.st_info) == STB_LOCAL;
    table.entries_.push_back(
        {ElfAddress(symbol.st_value & ~thumb_bit),
         static_cast<uint32_t>(symbol.st_size), symbol.st_name, 0,
         symbol.st_info,
         (ByteReader(versions.Read(i * 2, 2)).U16() & kHiddenVersion) != 0});
  }
  if (symbols.damaged()) return absl::DataLossError("damaged symbol table");
  table.Index();
  return table;
}

void SymbolTable::Index() {
  std::ranges::sort(entries_, {}, &Entry::start);
  std::ranges::sort(section_ends_);
  ElfAddress furthest;
  for (Entry& entry : entries_) {
    furthest = std::max(furthest, entry.start + std::max(entry.size, 1U));
    entry.reach = furthest - entry.start;
  }
}

uint64_t SymbolTable::resident_bytes() const {
  return entries_.size() * sizeof(Entry) + names_.resident_bytes();
}

uint64_t SymbolTable::MostBytesFor(const ElfFile& file) {
  uint64_t bytes = 0;
  for (const uint32_t type : {SHT_SYMTAB, SHT_DYNSYM}) {
    bytes += SectionReader(file, SectionOfType(file, type)).size();
  }
  return bytes / (file.is_64_bit() ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym)) *
         sizeof(Entry);
}

void SymbolTable::ForgetNames() {
  read_names_ = {};
  names_.Rest();
}

Symbol SymbolTable::ToSymbol(const Entry& entry) {
  const auto [name, is_new] = read_names_.try_emplace(entry.name);
  if (is_new) name->second = names_.CopyCString(entry.name);
  return ToSymbol(entry, name->second);
}

Symbol SymbolTable::ToSymbol(const Entry& entry, absl::string_view name) {
  const size_t at = name.find('@');
  return {.name = name.substr(0, at),
          .start = entry.start,
          .size = entry.size,
          .is_local = ELF64_ST_BIND(entry.info) == STB_LOCAL,
          .is_weak = ELF64_ST_BIND(entry.info) == STB_WEAK,
          .is_old_version = entry.is_hidden_version ||
                            (at != name.npos && at == name.rfind('@')),
          .is_indirect = ELF64_ST_TYPE(entry.info) == STT_GNU_IFUNC,
          .has_type = ELF64_ST_TYPE(entry.info) != STT_NOTYPE};
}

std::optional<Symbol> SymbolTable::Covering(ElfAddress address) {
  const auto fit = [](const Symbol& s) {
    return std::pair(s.size != 0, s.start);
  };
  std::optional<Symbol> best;
  auto entry = std::ranges::upper_bound(entries_, address, {}, &Entry::start);
  for (int i = 0; i < kMaxOverlappingSymbols && entry != entries_.begin();
       ++i) {
    --entry;
    const uint64_t distance = address - entry->start;
    if (distance >= entry->reach) break;
    // A label without a type or a size marks a place, not a function.
    const uint32_t least = ELF64_ST_TYPE(entry->info) == STT_NOTYPE ? 0 : 1;
    if (distance >= std::max(entry->size, least)) continue;
    const Symbol symbol = ToSymbol(*entry);
    if (symbol.name.empty()) continue;
    if (!best || fit(symbol) > fit(*best) ||
        (fit(symbol) == fit(*best) && IsBetterAlias(symbol, *best))) {
      best = symbol;
    }
  }
  return best;
}

std::optional<Symbol> SymbolTable::SizelessBefore(ElfAddress address) {
  std::optional<Symbol> best;
  auto entry = std::ranges::upper_bound(entries_, address, {}, &Entry::start);
  for (int i = 0; i < kMaxOverlappingSymbols && entry != entries_.begin();
       ++i) {
    --entry;
    if (best && entry->start != best->start) break;
    if (entry->size != 0) return std::nullopt;
    const Symbol symbol = ToSymbol(*entry);
    if (IsInnerLabel(symbol)) continue;
    if (!best ||
        (symbol.has_type != best->has_type ? symbol.has_type
                                           : IsBetterAlias(symbol, *best))) {
      best = symbol;
    }
  }
  if (!best) return std::nullopt;
  const auto end = std::ranges::upper_bound(section_ends_, best->start);
  const std::optional<Symbol> around = Covering(best->start);
  if (end == section_ends_.end() || address >= *end ||
      (around && around->size != 0)) {
    return std::nullopt;
  }
  return best;
}

std::vector<Symbol> SymbolTable::Named(absl::string_view name) {
  // Searching the string table keeps none of it, and is quicker than a read for
  // each symbol.
  constexpr uint64_t kStep = 64 << 10;
  absl::flat_hash_set<uint64_t> places;
  for (uint64_t start = 0; start < names_.size(); start += kStep) {
    const std::string block = names_.Copy(start, kStep + name.size());
    if (block.empty()) break;
    for (size_t at = 0;
         (at = block.find(name.data(), at, name.size())) != block.npos; ++at) {
      places.insert(start + at);
    }
  }
  std::vector<Symbol> found;
  for (const Entry& entry : entries_) {
    if (!places.contains(entry.name)) continue;
    if (const Symbol symbol = ToSymbol(entry); symbol.name == name) {
      found.push_back(symbol);
    }
  }
  return found;
}

void SymbolTable::ForEach(absl::FunctionRef<void(const Symbol&)> visit) {
  for (const Entry& entry : entries_) {
    visit(ToSymbol(entry, names_.CString(entry.name)));
  }
}

void SymbolTable::ForEachSized(ElfAddress from, ElfAddress to,
                               uint64_t least_size, uint64_t most_size,
                               absl::FunctionRef<void(const Symbol&)> visit) {
  for (auto entry = std::ranges::lower_bound(entries_, from, {}, &Entry::start);
       entry != entries_.end() && entry->start < to; ++entry) {
    if (entry->size >= least_size && entry->size <= most_size) {
      visit(ToSymbol(*entry));
    }
  }
}

void SymbolTable::ForEachUpToSize(
    uint64_t most_size, absl::FunctionRef<void(const Symbol&)> visit) const {
  for (const Entry& entry : entries_) {
    if (entry.size == 0 || entry.size > most_size) continue;
    visit({.start = entry.start, .size = entry.size});
  }
}

}  // namespace cairn
