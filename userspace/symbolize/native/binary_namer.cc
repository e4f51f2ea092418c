#include "userspace/symbolize/native/binary_namer.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "userspace/elf/debug_links.h"
#include "userspace/modules/kernel/kernel_files.h"
#include "userspace/symbolize/demangle.h"

namespace cairn {

BinaryNamer::BinaryNamer(const Module& module, ModuleFiles files,
                         DebugFinder& finder, WarningSink warn)
    : module_path_(module.path),
      is_vdso_(module.kind == ModuleKind::kVdso),
      in_kernel_(module.in_kernel()),
      files_(std::move(files)),
      stamps_(StampsOf(files_)),
      finder_(finder),
      warn_(std::move(warn)),
      folded_(files_, [this] {
        return OpenDwarf(most_dwarf_bytes_ -
                         std::min(most_dwarf_bytes_, dwarf_bytes()));
      }) {
  ReadTables();
  FindSegments(module);
  OpenGoTable();
  if (!HasUsableDwarf() || files_.alternate) return;
  if (const auto link = ReadAlternateLink(*files_.debug.elf)) {
    warn_("inlined functions may be missing without the dwz file " +
          link->path);
  }
}

std::string BinaryNamer::Describe(const char* part,
                                  const FoundFile& file) const {
  return module_path_.ends_with(file.path)
             ? part
             : absl::StrCat(part, " in ", file.path);
}

void BinaryNamer::AddTable(const ElfFile& file, SymbolTable::Kind kind,
                           std::string source) {
  absl::StatusOr<SymbolTable> table = SymbolTable::Read(file, kind);
  if (!table.ok()) {
    warn_(absl::StrCat(source, ": ", table.status().message()));
  } else if (!table->empty()) {
    // MiniDebugInfo leaves out what .dynsym has.
    const bool is_whole = table->has_local_symbols() && !holds_mini_debug_info_;
    tables_.push_back({*std::move(table), std::move(source), is_whole});
  }
}

void BinaryNamer::ReadTables() {
  for (const FoundFile* file : {&files_.debug, &files_.binary}) {
    if (*file && tables_.empty()) {
      AddTable(*file->elf, SymbolTable::Kind::kFull, Describe("symtab", *file));
    }
  }
  if (!files_.binary) return;
  const bool has_full_table = !tables_.empty();
  AddTable(*files_.binary.elf, SymbolTable::Kind::kDynamic,
           Describe("dynsym", files_.binary));
  if (has_full_table) return;
  const auto mini = OpenMiniDebugInfo(*files_.binary.elf);
  if (!mini.ok()) {
    warn_(std::string(mini.status().message()));
  } else if (*mini != nullptr) {
    holds_mini_debug_info_ = true;
    AddTable(**mini, SymbolTable::Kind::kFull,
             Describe("MiniDebugInfo", files_.binary));
  }
}

void BinaryNamer::FindSegments(const Module& module) {
  if (module.kind == ModuleKind::kKernelModule) {
    segments_ = {{.size = UINT32_MAX}};
  } else if (module.kind == ModuleKind::kKernel) {
    if (tables_.empty()) return;
    for (const Symbol& text : tables_[0].symbols.Named(kKernelTextSymbol)) {
      segments_ = {{.size = UINT32_MAX, .address = text.start}};
    }
  } else if (module.segments.empty() && files_.binary) {
    segments_ = files_.binary.elf->segments();
  } else {
    segments_ = module.segments;
  }
}

void BinaryNamer::OpenGoTable() {
  if (!files_.binary) return;
  absl::StatusOr<std::unique_ptr<GoTable>> go =
      GoTable::Open(*files_.binary.elf);
  if (go.ok()) {
    go_ = *std::move(go);
  } else if (tables_.empty() || !files_.debug) {
    warn_(std::string(go.status().message()));
  }
}

// A kernel module's DWARF means nothing until it is relocated.
bool BinaryNamer::HasUsableDwarf() const {
  return files_.debug && HasDwarf(*files_.debug.elf) &&
         !files_.debug.elf->is_relocatable();
}

std::unique_ptr<dwarf::Reader> BinaryNamer::OpenDwarf(
    uint64_t most_bytes) const {
  if (!HasUsableDwarf() || has_given_up_dwarf_) return nullptr;
  auto reader = std::make_unique<dwarf::Reader>(
      *files_.debug.elf, files_.alternate.elf.get(),
      [this](const std::string& name, const std::string& dir,
             absl::FunctionRef<bool(const ElfFile&)> accept) {
        finder_.FindSplitDwarf(files_, name, dir, [&](const FoundFile& file) {
          return accept(*file.elf);
        });
      });
  reader->LimitMemory(most_bytes);
  if (expects_many_calls_) reader->RememberWindows();
  return reader;
}

std::optional<BinaryNamer::TableSymbol> BinaryNamer::SymbolAt(
    ElfAddress address) {
  for (Table& table : tables_) {
    if (std::optional<Symbol> symbol = table.symbols.Covering(address)) {
      sources_.insert(table.source);
      return TableSymbol{&table, *symbol};
    }
  }
  return std::nullopt;
}

std::optional<std::pair<ElfAddress, ElfAddress>> BinaryNamer::BoundsAt(
    ElfAddress address) {
  if (const auto found = SymbolAt(address); found && found->symbol.size != 0) {
    const Symbol& symbol = found->symbol;
    return std::pair(symbol.start, symbol.start + symbol.size);
  }
  const auto function = go_ ? go_->FunctionAt(address) : std::nullopt;
  if (!function) return std::nullopt;
  return std::pair(function->start, function->end);
}

CodeNames BinaryNamer::NameStub(ElfAddress address) {
  if (!files_.binary) return {};
  const ElfFile& file = *files_.binary.elf;
  if (!is_vdso_ && !IsInPlt(file, address)) return {};
  if (!stubs_) {
    stubs_ = is_vdso_ ? ReadVdsoBodies(file)
                      : ReadPltStubs(file, [&](ElfAddress resolver) {
                          const auto found = SymbolAt(resolver);
                          return found && found->symbol.start == resolver
                                     ? std::string(found->symbol.name)
                                     : "";
                        });
  }
  const auto next =
      std::ranges::upper_bound(*stubs_, address, {}, &Stub::start);
  if (next == stubs_->begin() || address - next[-1].start >= next[-1].size) {
    return {};
  }
  sources_.insert(Describe("dynsym", files_.binary));
  return CodeNames::Plain(Demangle(next[-1].name));
}

// Assembly often gives no size. Such a function reaches to the next symbol,
// unless a function whose symbol was stripped may come first.
CodeNames BinaryNamer::NameSizeless(ElfAddress address) {
  // Most of the kernel's symbols without a size only mark where a section
  // starts or ends, and kallsyms names the others.
  if (in_kernel_) return {};
  for (Table& table : tables_) {
    std::optional<Symbol> symbol = table.symbols.SizelessBefore(address);
    if (!symbol) continue;
    const std::optional<ElfAddress> start = starts_.Of(address);
    if (start && *start > symbol->start) continue;
    if (start && symbol->is_local && !symbol->has_type) {
      // It may be a mere label, within a function that begins earlier.
      const std::optional<Symbol> outer = table.symbols.SizelessBefore(*start);
      if (outer && outer->start == *start) symbol = outer;
    }
    if (start != symbol->start && !table.has_every_function) continue;
    sources_.insert(table.source);
    return CodeNames::OfSymbol(symbol->name, address - symbol->start,
                               symbol->is_local);
  }
  return {};
}

CodeNames BinaryNamer::NameFromSymbols(
    ElfAddress address, const std::optional<TableSymbol>& found) {
  if (!found) {
    CodeNames stub = NameStub(address);
    return stub.lines.empty() ? NameSizeless(address) : stub;
  }
  const Symbol& symbol = found->symbol;
  return CodeNames::OfSymbol(symbol.name, address - symbol.start,
                             symbol.is_local);
}

CodeNames BinaryNamer::NameCode(ElfAddress address, InlineChain chain) {
  const std::optional<TableSymbol> found = SymbolAt(address);
  CodeNames names = NameFromSymbols(address, found);
  if (!chain.empty() && names.AddDwarf(std::move(chain))) {
    has_used_dwarf_ = true;
  }
  if (names.lines.empty()) return starts_.Unnamed(address);
  if (found) {
    std::string folded = folded_.NameOf(found->table->symbols, found->symbol);
    if (!folded.empty()) names.ShowAsFolded(std::move(folded));
  }
  return names;
}

void BinaryNamer::Name(absl::Span<const FileOffset> offsets, Visitor visit) {
  if (files_.binary && !in_kernel_) {
    starts_ = FunctionStarts(files_.binary.elf->fd());
  }
  has_given_up_dwarf_ = HasUsableDwarf() && most_dwarf_bytes_ == 0;
  if (!dwarf_ || has_given_up_dwarf_) dwarf_ = OpenDwarf(most_dwarf_bytes_);
  std::vector<Question> rest;
  for (size_t i = 0; i < offsets.size(); ++i) {
    const std::optional<ElfAddress> address =
        ToElfAddress(segments_, offsets[i]);
    if (!address) continue;
    InlineChain chain = go_ ? go_->ChainAt(*address) : InlineChain();
    if (!chain.empty()) {
      CodeNames names = NameFromSymbols(*address, SymbolAt(*address));
      names.lines = std::move(chain);
      sources_.insert(Describe("Go pclntab", files_.binary));
      visit(i, std::move(names));
    } else if (dwarf_ &&
               !(files_.binary && IsInPlt(*files_.binary.elf, *address))) {
      rest.push_back({*address, i});
    } else {
      visit(i, NameCode(*address, {}));
    }
  }
  if (go_) {
    if (go_->damaged()) warn_("damaged Go pclntab");
    go_->Forget();
  }
  if (!rest.empty()) NameFromDwarf(std::move(rest), visit);
  starts_ = FunctionStarts(nullptr);
  for (Table& table : tables_) table.symbols.ForgetNames();
}

// `questions` ascend, before and after.
BinaryNamer::Suspects BinaryNamer::AskAboutLookalikes(
    std::vector<Question>& questions) {
  Suspects suspects;
  if (!files_.binary || tables_.empty()) return suspects;
  SymbolTable& table = tables_[0].symbols;
  if (!lookalikes_) lookalikes_.emplace(*files_.binary.elf, table);
  std::optional<Symbol> function;
  std::vector<Symbol> lookalikes;
  for (Question& question : questions) {
    if (!function || question.address - function->start >= function->size) {
      function = table.Covering(question.address);
      if (!function) continue;
      lookalikes = lookalikes_->Of(*function);
      for (const Symbol& symbol : lookalikes) {
        suspects.insert({symbol.start, {symbol, function->start}});
      }
    }
    question.has_lookalikes = !lookalikes.empty();
  }
  for (const auto& [start, suspect] : suspects) questions.push_back({start});
  std::ranges::sort(questions, {}, &Question::address);
  return suspects;
}

void BinaryNamer::NameFromDwarf(std::vector<Question> questions,
                                Visitor visit) {
  std::ranges::sort(questions, {}, &Question::address);
  Suspects suspects = AskAboutLookalikes(questions);
  std::vector<ElfAddress> addresses;
  addresses.reserve(questions.size());
  for (const Question& asked : questions) addresses.push_back(asked.address);
  std::vector<bool> is_done(questions.size());
  absl::flat_hash_map<size_t, InlineChain> held_back;
  dwarf_->LimitMemory(most_dwarf_bytes_);
  const absl::Status status =
      dwarf_->Describe(addresses, [&](size_t i, InlineChain chain) {
        const Question& question = questions[i];
        if (!question.index) {
          if (!chain.back().linkage_name.empty()) suspects.erase(addresses[i]);
        } else if (question.has_lookalikes) {
          held_back[i] = std::move(chain);
        } else {
          visit(*question.index, NameCode(addresses[i], std::move(chain)));
          is_done[i] = true;
        }
      });
  if (status.ok()) {
    for (const auto& [start, suspect] : suspects) {
      folded_.AddRemains(tables_[0].symbols, suspect.first, suspect.second);
    }
  } else if (absl::IsResourceExhausted(status)) {
    has_given_up_dwarf_ = true;
    dwarf_.reset();
  } else {
    warn_(std::string(status.message()));
  }
  for (size_t i = 0; i < questions.size(); ++i) {
    const std::optional<size_t> index = questions[i].index;
    if (is_done[i] || !index) continue;
    auto held = held_back.extract(i);
    visit(*index, NameCode(addresses[i],
                           held ? std::move(held.mapped()) : InlineChain()));
  }
  if (has_used_dwarf_) sources_.insert(Describe("DWARF", files_.debug));
}

uint64_t BinaryNamer::resident_bytes() const {
  // Headers and the state of decompression.
  constexpr uint64_t kBytesPerFile = 32 << 10;
  uint64_t bytes = descriptors() * kBytesPerFile + folded_.resident_bytes();
  for (const Table& table : tables_) bytes += table.symbols.resident_bytes();
  if (lookalikes_) bytes += lookalikes_->resident_bytes();
  if (stubs_) bytes += stubs_->size() * 2 * sizeof(Stub);
  return bytes + dwarf_bytes();
}

uint64_t BinaryNamer::BytesForSymbols(const ModuleFiles& files) {
  uint64_t bytes =
      files.binary ? SymbolTable::MostBytesFor(*files.binary.elf) : 0;
  if (files.debug && files.debug.elf != files.binary.elf) {
    bytes += SymbolTable::MostBytesFor(*files.debug.elf);
  }
  return bytes;
}

int BinaryNamer::descriptors() const {
  // Each file, and the root that it is in.
  std::set<const UniqueFd*> open = {nullptr};
  for (const FoundFile* file :
       {&files_.binary, &files_.debug, &files_.alternate}) {
    if (*file) open.insert({file->elf->fd().get(), file->root.get()});
  }
  return static_cast<int>(open.size()) - 1 + (holds_mini_debug_info_ ? 1 : 0) +
         (dwarf_ && dwarf_->holds_split_file() ? 1 : 0);
}

}  // namespace cairn
