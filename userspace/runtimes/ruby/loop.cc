#include "userspace/runtimes/ruby/loop.h"

#include <algorithm>
#include <string>
#include <vector>

#include "arch/instruction.h"
#include "userspace/elf/stubs.h"

namespace cairn::ruby {

// From 3.3 it is not exported. A function that is only pushes a frame and runs
// it, and has nothing else so large to call.
std::optional<ExportedSymbol> FindLoop(const ElfFile& file) {
  if (const auto loop = FindExportedSymbol(file, "rb_vm_exec")) return loop;
  const auto caller = FindExportedSymbol(file, "rb_iseq_eval");
  if (!caller) return std::nullopt;
  constexpr uint64_t kMostBytes = 4096;
  const std::string code =
      file.ReadLoaded(caller->address, std::min(caller->size, kMostBytes));
  const std::vector<ElfAddress> starts = UnwindTableStarts(file);
  std::optional<ExportedSymbol> largest;
  for (size_t at = 0; at < code.size();) {
    const auto instruction = arch::DecodeInstruction(
        absl::ClippedSubstr(code, at), caller->address.value() + at);
    if (!instruction) break;
    at += instruction->size;
    const ElfAddress target(instruction->target);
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

}  // namespace cairn::ruby
