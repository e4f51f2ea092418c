#include "userspace/runtimes/ruby/unexported.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "arch/instruction.h"
#include "registers.h"
#include "userspace/elf/stubs.h"

namespace cairn::ruby {
namespace {

std::vector<arch::Instruction> InstructionsOf(const ElfFile& file,
                                              const char* name) {
  const auto function = FindExportedSymbol(file, name);
  if (!function) return {};
  constexpr uint64_t kMostBytes = 4096;
  const std::string code =
      file.ReadLoaded(function->address, std::min(function->size, kMostBytes));
  std::vector<arch::Instruction> instructions;
  size_t at = 0;
  while (auto next = arch::DecodeInstruction(absl::ClippedSubstr(code, at),
                                             function->address.value() + at)) {
    at += next->size;
    instructions.push_back(*std::move(next));
  }
  return instructions;
}

// Of the last word that a small function reads from a struct before it returns.
// 0 if it leaves the work to another, as in a build that is not optimized.
uint64_t LastLoadOffset(const ElfFile& file, const char* name) {
  using Flow = arch::Instruction::Flow;
  uint64_t offset = 0;
  for (const arch::Instruction& step : InstructionsOf(file, name)) {
    if (step.flow == Flow::kReturn) return offset;
    if (step.is_call()) {
      offset = 0;
    } else if (step.flow != Flow::kNext && step.flow != Flow::kBranch) {
      break;
    }
    for (const arch::Effect& effect : step.effects) {
      if (effect.kind == arch::Effect::Kind::kLoad &&
          effect.base != CAIRN_ARCH_SP && effect.base != CAIRN_ARCH_FP) {
        offset = std::max(effect.value, 0);
      }
    }
  }
  return 0;
}

}  // namespace

// From 3.3 it is not exported. rb_iseq_eval only pushes a frame and runs it,
// and has nothing else so large to call.
std::optional<ExportedSymbol> FindLoop(const ElfFile& file) {
  if (const auto loop = FindExportedSymbol(file, "rb_vm_exec")) return loop;
  const std::vector<ElfAddress> starts = UnwindTableStarts(file);
  std::optional<ExportedSymbol> largest;
  for (const arch::Instruction& step : InstructionsOf(file, "rb_iseq_eval")) {
    const ElfAddress target(step.target);
    const auto next = std::ranges::upper_bound(starts, target);
    if (next == starts.begin() || next == starts.end() || next[-1] != target ||
        IsInPlt(file, target)) {
      continue;
    }
    const uint64_t size = *next - target;
    if (!largest || size > largest->size) largest = {target, size};
  }
  return largest;
}

// rb_during_gc tests a bit of the heap, and rb_gc_count returns a word of it.
std::optional<std::array<uint64_t, 2>> FindCollectionCount(
    const ElfFile& file) {
  const uint64_t heap = LastLoadOffset(file, "rb_during_gc");
  const uint64_t count = LastLoadOffset(file, "rb_gc_count");
  if (heap == 0 || count == 0) return std::nullopt;
  return std::array{heap, count};
}

}  // namespace cairn::ruby
