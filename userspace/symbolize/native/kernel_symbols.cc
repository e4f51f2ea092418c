#include "userspace/symbolize/native/kernel_symbols.h"

#include <algorithm>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "userspace/elf/symbol_table.h"
#include "userspace/modules/kernel/kernel_files.h"

namespace cairn {
namespace {

constexpr uint32_t kSmallestPage = 4096;
constexpr char kEndOfCode = 'e';
// A function's second name, for the kernel's start-up code.
constexpr char kEarlyAliasPrefix[] = "__pi_";
// Marks the padding before a function. If the function is interrupted at its
// first instruction, the byte before that is looked up, so the padding is given
// the function's name.
constexpr char kPaddingPrefix[] = "__pfx_";

// The linker's marks for where a kind of code starts or ends.
bool IsSectionMark(absl::string_view name) {
  return name == "_text" || name == "_stext" || name == "_sinittext" ||
         absl::StartsWith(name, kEarlyAliasPrefix) ||
         absl::EndsWith(name, "_text_start") ||
         absl::EndsWith(name, "_text_end");
}

}  // namespace

void KernelSymbols::Table::Add(uint64_t offset, char type,
                               absl::string_view name) {
  if (offset > UINT32_MAX || absl::StartsWith(name, "$")) return;
  absl::ConsumePrefix(&name, kPaddingPrefix);
  entries_.push_back(
      {static_cast<uint32_t>(offset), static_cast<uint32_t>(text_.size())});
  const char lower = absl::ascii_tolower(type);
  const bool is_code = (lower == 't' || lower == 'w') && name != "_etext" &&
                       name != "_einittext";
  text_.push_back(is_code ? type : kEndOfCode);
  if (is_code) text_.append(name.data(), name.size());
  text_.push_back('\0');
}

CodeNames KernelSymbols::Table::Name(FileOffset offset) const {
  const auto next =
      std::ranges::upper_bound(entries_, offset.value(), {}, &Entry::offset);
  if (next == entries_.begin()) return {};
  const uint32_t start = next[-1].offset;
  // kallsyms has no sizes, so a function is taken to reach the next symbol. The
  // last one in a stretch of code is trusted only to the end of its page.
  const bool is_last =
      next == entries_.end() || text_[next->name] == kEndOfCode;
  if (is_last && offset.value() / kSmallestPage != start / kSmallestPage) {
    return {};
  }
  std::optional<Symbol> best;
  for (auto entry = next;
       entry != entries_.begin() && entry[-1].offset == start; --entry) {
    const char* text = &text_[entry[-1].name];
    const Symbol symbol{.name = text + 1,
                        .is_local = text[0] == 't',
                        .is_weak = absl::ascii_tolower(text[0]) == 'w'};
    if (symbol.name.empty() || IsSectionMark(symbol.name)) continue;
    if (!best || IsBetterAlias(symbol, *best)) best = symbol;
  }
  if (!best) return {};
  return CodeNames::OfSymbol(best->name, offset.value() - start,
                             best->is_local);
}

const KernelSymbols::Table* KernelSymbols::TableOf(const Module& module) {
  if (!tables_.contains(module.build_id.bytes)) {
    const std::string name(
        absl::StripSuffix(absl::StripPrefix(module.path, "["), "]"));
    if (absl::StrContains(name, '/')) return nullptr;
    const Module running = module.kind == ModuleKind::kKernel
                               ? DescribeKernel(root_)
                               : DescribeKernelModule(root_, name);
    if (running.build_id != module.build_id) return nullptr;
    Read();
  }
  return &tables_[module.build_id.bytes];
}

std::optional<CodeNames> KernelSymbols::Ask(const Module& module,
                                            FileOffset offset) {
  if (module.kind != ModuleKind::kKernel || !root_.empty()) return std::nullopt;
  if (!core_)
    core_ = {DescribeKernel(root_).build_id, ReadKernelTextAddress(root_),
             KernelSymbolQuery::Open()};
  if (core_->query == nullptr || core_->text == 0 ||
      module.build_id != core_->build_id)
    return std::nullopt;
  const auto answer = core_->query->At(core_->text + offset.value());
  if (!answer) return std::nullopt;
  const absl::string_view name = absl::StripPrefix(
      absl::StripPrefix(answer->name, kPaddingPrefix), kEarlyAliasPrefix);
  if (IsSectionMark(name)) return std::nullopt;
  return CodeNames::OfSymbol(name, answer->offset, /*is_local=*/false);
}

void KernelSymbols::Read() {
  struct Owner {
    uint64_t base = 0;
    Table* table = nullptr;
  };
  tables_.clear();
  absl::flat_hash_map<std::string, Owner> modules;
  for (const LoadedKernelModule& loaded : ReadKernelModules(root_)) {
    modules[loaded.name] = {
        loaded.base,
        &tables_[DescribeKernelModule(root_, loaded.name).build_id.bytes]};
  }
  Owner core{0, &tables_[DescribeKernel(root_).build_id.bytes]};
  // Symbols that share the first address may come before the one we count from.
  std::vector<std::pair<char, std::string>> first;
  uint64_t first_address = 0;
  ReadKallsyms(root_, [&](const KallsymsLine& line) {
    if (!line.module.empty()) {
      if (const auto found = modules.find(line.module);
          found != modules.end()) {
        const Owner& owner = found->second;
        owner.table->Add(line.address - owner.base, line.type, line.name);
      }
    } else if (core.base != 0) {
      core.table->Add(line.address - core.base, line.type, line.name);
    } else if (line.name == kKernelTextSymbol) {
      if (line.address == 0) return false;  // Hidden from us.
      if (line.address != first_address) first.clear();
      for (const auto& [type, name] : first) core.table->Add(0, type, name);
      core.base = line.address;
    } else {
      if (std::exchange(first_address, line.address) != line.address) {
        first.clear();
      }
      first.emplace_back(line.type, line.name);
    }
    return true;
  });
  for (auto& [id, table] : tables_) {
    if (!std::ranges::is_sorted(table.entries_, {}, &Table::Entry::offset)) {
      std::ranges::sort(table.entries_, {}, &Table::Entry::offset);
    }
  }
}

uint64_t KernelSymbols::resident_bytes() const {
  uint64_t bytes = 0;
  for (const auto& [id, table] : tables_) {
    bytes += table.entries_.size() * sizeof(Table::Entry) + table.text_.size();
  }
  return bytes;
}

}  // namespace cairn
