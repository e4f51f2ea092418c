#include "userspace/unwind/tables/module_rules.h"

#include <algorithm>
#include <utility>

#include "code_patterns.h"
#include "userspace/unwind/tables/cfi_program.h"

namespace cairn {
namespace {

// Before Go 1.21, x86-64's systemstack and asmcgocall make no frame.
cairn_rule GoSwitchRule(int32_t sp_delta) {
  if (sp_delta == 0 && CAIRN_ARCH_PUSHED_BY_CALL != 0) {
    return {.kind = CAIRN_RULE_FRAMELESS_SWITCH};
  }
  return {.kind = CAIRN_RULE_STACK_SWITCH};
}

bool Covers(const RuleRows& rows, ElfAddress address) {
  return std::ranges::any_of(
      rows, [&](const RuleRow& row) { return row.Contains(address); });
}

}  // namespace

std::unique_ptr<ModuleRules> ModuleRules::Open(SharedFd fd,
                                               DebugFileSource debug_file) {
  absl::StatusOr<std::unique_ptr<ElfFile>> file = ElfFile::Open(std::move(fd));
  if (!file.ok() || (*file)->machine() != CAIRN_ARCH_ELF_MACHINE ||
      !(*file)->is_64_bit()) {
    return nullptr;
  }
  return std::unique_ptr<ModuleRules>(
      new ModuleRules(*std::move(file), std::move(debug_file)));
}

ModuleRules::ModuleRules(std::unique_ptr<ElfFile> file,
                         DebugFileSource debug_file)
    : file_(std::move(file)),
      find_debug_file_(std::move(debug_file)),
      eh_frame_(CfiTable::OfEhFrame(*file_)) {}

RuleRows ModuleRules::RowsAt(ElfAddress address, bool is_call,
                             FrameRecordCheck owns_frame_record) {
  RuleRows visited;
  RuleRows rows =
      Consult(address, is_call, owns_frame_record,
              [&](ElfAddress start, ElfAddress end, const FrameState& state) {
                visited.push_back({start, end, state.ToRule()});
              });
  std::ranges::sort(visited, {}, &RuleRow::start);
  for (const RuleRow& row : visited) AppendRow(rows, row);
  if (Covers(rows, address)) return rows;
  return {{address, address + 1, StopRule(CAIRN_STOP_UNSUPPORTED_RULE)}};
}

std::optional<FrameState> ModuleRules::StateAt(ElfAddress address,
                                               bool is_call) {
  std::optional<FrameState> found;
  Consult(address, is_call, NoStackToCheck,
          [&](ElfAddress start, ElfAddress end, const FrameState& state) {
            if (address >= start && address < end) found = state;
          });
  return found;
}

std::optional<ElfAddress> ModuleRules::FunctionStart(ElfAddress address) {
  std::optional<Fde> fde;
  if (eh_frame_) fde = eh_frame_->Find(address).fde;
  if (!fde && debug_frame()) fde = debug_frame()->Find(address).fde;
  return fde ? std::optional(fde->start) : std::nullopt;
}

std::pair<ElfAddress, ElfAddress> ModuleRules::UntabledRange(
    ElfAddress address) {
  if (!eh_frame_) return {};
  const CfiTable::Lookup found = eh_frame_->Find(address);
  if (found.fde || found.is_damaged || found.gap_start == ElfAddress(0) ||
      found.gap_end == ElfAddress(UINT64_MAX)) {
    return {};
  }
  return {found.gap_start, found.gap_end};
}

RuleRows ModuleRules::Consult(ElfAddress address, bool is_call,
                              FrameRecordCheck owns_frame_record,
                              StateVisitor visit) {
  RuleRow gap{ElfAddress(0), ElfAddress(UINT64_MAX)};
  if (RuleRows rows = PltRows(address); !rows.empty()) return rows;
  if (auto rows = CfiRows(eh_frame_, address, gap, visit)) return *rows;
  if (RuleRows rows = KnownCodeRows(address, gap); !rows.empty()) return rows;
  // Go's .debug_frame says nothing of the frame pointer, nor of entry frames.
  if (RuleRows rows = GoRows(address); !rows.empty()) return rows;
  if (auto rows = CfiRows(debug_frame(), address, gap, visit)) return *rows;
  if (!untabled_) untabled_.emplace(*file_);
  return untabled_->Consult(address, is_call,
                            {gap.start.value(), gap.end.value()},
                            owns_frame_record, visit);
}

// Nothing if the table does not cover `address`. Narrows `gap` in that case.
std::optional<RuleRows> ModuleRules::CfiRows(std::optional<CfiTable>& table,
                                             ElfAddress address, RuleRow& gap,
                                             StateVisitor visit) const {
  if (!table) return std::nullopt;
  CfiTable::Lookup found = table->Find(address);
  if (found.fde) {
    // Code that switches stacks is marked as a signal frame too, so only its
    // instructions can show that this is a signal trampoline.
    RuleRows known =
        found.fde->cie.is_signal_frame
            ? KnownCodeRows(address, {found.fde->start, found.fde->end})
            : RuleRows();
    if (known.empty()) RunCfiProgram(*std::move(found.fde), visit);
    return known;
  }
  if (found.is_damaged) {
    return RuleRows{{found.gap_start, found.gap_end,
                     StopRule(CAIRN_STOP_UNSUPPORTED_RULE)}};
  }
  gap.start = std::max(gap.start, found.gap_start);
  gap.end = std::min(gap.end, found.gap_end);
  return std::nullopt;
}

std::optional<CfiTable>& ModuleRules::debug_frame() {
  if (debug_frame_) return *debug_frame_;
  debug_frame_ = CfiTable::OfDebugFrame(*file_);
  // Only a build ID or a debug link leads to a debug file. Without either, the
  // search would hash this whole file for nothing.
  const bool may_have_debug_file =
      !file_->NotedBuildId().empty() ||
      file_->FindSection(".gnu_debuglink") != nullptr;
  if (!*debug_frame_ && find_debug_file_ && may_have_debug_file) {
    debug_file_ = find_debug_file_();
    if (debug_file_) debug_frame_ = CfiTable::OfDebugFrame(*debug_file_);
    if (!*debug_frame_) debug_file_ = nullptr;
  }
  return *debug_frame_;
}

// Not all linkers describe their stubs, and the others use an expression.
RuleRows ModuleRules::PltRows(ElfAddress address) const {
  const auto plt =
      std::ranges::find_if(file_->sections(), [&](const ElfSection& section) {
        return address - section.address < section.size &&
               (section.name.starts_with(".plt") || section.name == ".iplt");
      });
  if (plt == file_->sections().end()) return {};
  const ElfAddress start =
      address - (address - plt->address) % arch::kPltSlotSize;
  const std::string slot = file_->ReadLoaded(
      start, std::min(arch::kPltSlotSize, plt->size - (start - plt->address)));
  RuleRows rows;
  for (size_t i = 0; i < slot.size(); ++i) {
    AppendRow(rows, {start + i, start + i + 1, arch::PltRule(slot, i)});
  }
  return rows;
}

RuleRows ModuleRules::KnownCodeRows(ElfAddress address,
                                    const RuleRow& gap) const {
  constexpr uint64_t kReach = 16;
  const ElfAddress start = address - kReach;
  const std::string code = file_->ReadLoaded(start, 2 * kReach);
  for (const arch::KnownCode& known : arch::kKnownCode) {
    const size_t found = code.find(known.bytes);
    const RuleRow row{std::max(gap.start, start + found - known.covers_before),
                      std::min(gap.end, start + found + known.bytes.size() +
                                            known.covers_after),
                      known.rule};
    if (found != std::string::npos && row.Contains(address)) return {row};
  }
  return {};
}

RuleRows ModuleRules::GoRows(ElfAddress address) {
  if (!go_) go_ = GoTable::Open(*file_).value_or(nullptr);
  if (*go_ == nullptr) return {};
  const std::optional<GoFunction> function = (*go_)->FunctionAt(address);
  if (!function) return {};
  // mcall and morestack switch to the scheduler's stack and are the outermost
  // frames on it, so a walk is complete there too.
  if (function->is_top_frame || function->name == "runtime.mcall" ||
      function->name == "runtime.morestack") {
    return {{function->start, function->end, StopRule(CAIRN_STOP_COMPLETE)}};
  }
  RuleRows rows;
  for (const GoStackRow& row : function->stack_rows) {
    AppendRow(rows, {row.start, row.end,
                     function->writes_stack_pointer ? GoSwitchRule(row.delta)
                                                    : arch::GoRule(row.delta)});
  }
  return rows;
}

}  // namespace cairn
