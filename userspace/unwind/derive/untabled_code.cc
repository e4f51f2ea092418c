#include "userspace/unwind/derive/untabled_code.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "arch/known_code.h"
#include "code_patterns.h"
#include "userspace/elf/stubs.h"
#include "userspace/unwind/derive/derive.h"

namespace cairn {
namespace {

constexpr uint64_t kLongestEntryCode = 128;
// Indexing more would cost megabytes, and symbols are only a help.
constexpr uint64_t kLargestIndexedSymbols = 4 << 20;

SymbolTable ReadSmallSymbolTable(const ElfFile& file) {
  const ElfSection* full = file.FindSection(".symtab");
  return full != nullptr && full->size > kLargestIndexedSymbols
             ? SymbolTable()
             : SymbolTable::Read(file).value_or(SymbolTable());
}

// The functions of the C and C++ libraries that do not return.
bool IsFatalName(absl::string_view name) {
  constexpr absl::string_view kNames[] = {
      "_Exit",         "_Unwind_Resume", "_ZSt9terminatev",
      "__assert_fail", "__chk_fail",     "__cxa_bad_cast",
      "__cxa_rethrow", "__cxa_throw",    "__libc_start_main",
      "__longjmp_chk", "_exit",          "__stack_chk_fail",
      "_longjmp",      "abort",          "err",
      "errx",          "exit",           "longjmp",
      "pthread_exit",  "quick_exit",     "siglongjmp"};
  return std::ranges::find(kNames, name) != std::end(kNames) ||
         (absl::StartsWith(name, "_ZSt") &&
          absl::StrContains(name, "__throw_"));
}

}  // namespace

UntabledCode::UntabledCode(const ElfFile& file)
    : file_(file),
      symbols_(ReadSmallSymbolTable(file)),
      code_({[this](uint64_t at, size_t size) { return ReadCode(at, size); },
             [this](uint64_t at) { return FunctionAt(at); },
             [this](uint64_t at) { return IsFatalImport(at); }}),
      entry_code_(FindEntryCode()) {}

RuleRows UntabledCode::Consult(ElfAddress address, bool is_call, CodeRange gap,
                               FrameRecordCheck owns_frame_record,
                               StateVisitor visit) {
  if (entry_code_.Contains(address.value())) {
    return {{ElfAddress(std::max(entry_code_.start, gap.start)),
             ElfAddress(std::min(entry_code_.end, gap.end)),
             arch::kFirstFrameRule}};
  }
  // Decoding takes a hundred times as long as this check.
  if (MostlyKeepsFrameRecords() && owns_frame_record()) {
    return {{address, address + 1, arch::kFrameRecordRule}};
  }
  RuleRow row{address, address + 1, {.kind = CAIRN_RULE_NO_FRAME}};
  const std::optional<uint64_t> instruction =
      is_call ? code_.CallBefore(row.end.value()) : address.value();
  if (instruction) {
    if (Derive(*instruction, is_call, gap, visit)) return {};
  } else if (code_.ReturnsFrom(row.end.value()) ==
             CodeReader::Returns::kNever) {
    // The code that ends a fiber, which the fiber's function "returns" to.
    row.rule = arch::kFirstFrameRule;
    row.rule.is_planted = 1;
  }
  return {row};
}

bool UntabledCode::Derive(uint64_t instruction, bool is_call, CodeRange gap,
                          StateVisitor visit) {
  return DeriveStates(
      code_, {instruction, gap},
      [&](ElfAddress start, ElfAddress end, const FrameState& state) {
        if (is_call && start.value() == instruction) {
          const FrameState::Place& fp = state.registers[CAIRN_ARCH_FP];
          ++derived_calls_;
          calls_without_record_ +=
              fp.kind != FrameState::Place::Kind::kAtCfa ||
              fp.offset + 8 != state.registers[CAIRN_ARCH_PC].offset;
        }
        visit(start, end, state);
      });
}

// Only then is the frame pointer worth checking. In code that does not keep
// one, that register may point at any local, such as an old frame record that
// happens to lie in a buffer.
bool UntabledCode::MostlyKeepsFrameRecords() const {
  return derived_calls_ >= 32 && calls_without_record_ * 16 <= derived_calls_;
}

std::string UntabledCode::ReadCode(uint64_t address, size_t size) const {
  const bool is_code =
      std::ranges::any_of(file_.segments(), [&](const Segment& segment) {
        return segment.executable &&
               address - segment.address.value() < segment.size;
      });
  return is_code ? file_.ReadLoaded(ElfAddress(address), size) : "";
}

std::optional<FunctionRange> UntabledCode::FunctionAt(uint64_t address) {
  const std::optional<Symbol> symbol = symbols_.Covering(ElfAddress(address));
  if (!symbol || symbol->size == 0) return std::nullopt;
  const uint64_t start = symbol->start.value();
  return FunctionRange{{start, start + symbol->size},
                       absl::StrContains(symbol->name, ".cold")};
}

bool UntabledCode::IsFatalImport(uint64_t address) {
  if (!fatal_imports_) {
    if (!IsInPlt(file_, ElfAddress(address))) return false;
    fatal_imports_.emplace();
    for (const Stub& stub :
         ReadPltStubs(file_, [](ElfAddress) { return ""; })) {
      if (IsFatalName(absl::StripSuffix(stub.name, "@plt"))) {
        fatal_imports_->insert(stub.start.value());
      }
    }
  }
  return fatal_imports_->contains(address);
}

// What runs from the file's entry point up to its first jump, or up to a
// function that it calls. A library's entry point may be that of an ordinary
// function, which returns.
CodeRange UntabledCode::FindEntryCode() {
  using enum arch::Instruction::Flow;
  const uint64_t start = file_.entry().value();
  uint64_t limit = start + kLongestEntryCode;
  for (uint64_t at = start; at < limit;) {
    const std::optional<arch::Instruction> found = code_.At(at);
    if (!found || found->flow == kReturn) return {0, 0};
    const uint64_t next = at + found->size;
    if (found->flow == kCall && found->target >= next) {
      limit = std::min(limit, found->target);
    }
    const bool goes_on =
        found->is_call()
            ? code_.ReturnsTo(at, *found) != CodeReader::Returns::kNever
            : found->flow == kNext || found->flow == kBranch;
    if (!goes_on || (next == limit && limit < start + kLongestEntryCode)) {
      return {start, next};
    }
    at = next;
  }
  return {0, 0};
}

}  // namespace cairn
