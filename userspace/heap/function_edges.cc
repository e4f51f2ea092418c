#include "userspace/heap/function_edges.h"

#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/strip.h"
#include "arch/instruction.h"
#include "probe_sites.h"
#include "registers.h"
#include "userspace/elf/exported_symbol.h"
#include "userspace/elf/stubs.h"
#include "userspace/unwind/tables/cfi_table.h"

namespace cairn {
namespace {

using Flow = arch::Instruction::Flow;

std::optional<arch::Instruction> InstructionIn(const ElfFile& file,
                                               ElfAddress address) {
  constexpr size_t kLongest = 16;
  return arch::DecodeInstruction(file.ReadLoaded(address, kLongest),
                                 address.value());
}

uint64_t RegistersWritten(const arch::Instruction& instruction) {
  uint64_t written = instruction.clobbered;
  for (const arch::Effect& effect : instruction.effects) {
    if (effect.kind != arch::Effect::Kind::kStore)
      written |= arch::RegisterSet({effect.reg});
  }
  return written;
}

// A library calls even its own exported functions through its PLT. This has
// their addresses, by their stubs'.
absl::flat_hash_map<ElfAddress, ElfAddress> OwnFunctionsInPlt(
    const ElfFile& file) {
  absl::flat_hash_map<ElfAddress, ElfAddress> functions;
  for (const Stub& stub :
       ReadPltStubs(file, [](ElfAddress) { return std::string(); })) {
    const std::string name(absl::StripSuffix(stub.name, "@plt"));
    if (const auto own = FindExportedSymbol(file, name.c_str()))
      functions[stub.start] = own->address;
  }
  return functions;
}

}  // namespace

ElfAddress CheapestEntry(const ElfFile& file, ElfAddress start, int arguments) {
  constexpr int kMostSkipped = 24;
  uint64_t needed = arch::RegisterSet({CAIRN_ARCH_SP});
  for (int i = 0; i < arguments; ++i)
    needed |= arch::RegisterSet({arch::kArgumentRegisters[i]});
  ElfAddress address = start;
  for (int i = 0; i < kMostSkipped; ++i) {
    const std::optional<arch::Instruction> instruction =
        InstructionIn(file, address);
    if (!instruction) break;
    if (arch::IsCheapToProbe(*instruction)) return address;
    if (instruction->flow != Flow::kNext ||
        (RegistersWritten(*instruction) & needed) != 0)
      break;
    address = address + instruction->size;
  }
  return start;
}

std::vector<ElfAddress> FindExits(const ElfFile& file,
                                  std::vector<ElfAddress> pending) {
  if (pending.empty()) return {};
  constexpr size_t kMostInstructions = 1 << 15;
  // A function that throws has an unwind table.
  std::optional<CfiTable> table = CfiTable::OfEhFrame(file);
  const auto ends_function = [&](ElfAddress address, ElfAddress next) {
    const std::optional<Fde> fde =
        table ? table->Find(address).fde : std::nullopt;
    return !fde || next >= fde->end;
  };
  std::vector<ElfAddress> exits;
  const auto behind_stubs = OwnFunctionsInPlt(file);
  absl::flat_hash_set<ElfAddress> seen;
  while (!pending.empty() && seen.size() < kMostInstructions) {
    const ElfAddress address = pending.back();
    pending.pop_back();
    if (!seen.insert(address).second) continue;
    if (const auto own = behind_stubs.find(address);
        own != behind_stubs.end()) {
      pending.push_back(own->second);
      continue;
    }
    const std::optional<arch::Instruction> instruction =
        InstructionIn(file, address);
    if (!instruction) continue;
    const Flow flow = instruction->flow;
    const ElfAddress next = address + instruction->size;
    if (flow == Flow::kReturn) exits.push_back(address);
    if (flow == Flow::kJump || flow == Flow::kBranch)
      pending.emplace_back(instruction->target);
    // What follows a call that never returns may not even be code.
    if (flow == Flow::kNext || flow == Flow::kBranch ||
        (instruction->is_call() && !ends_function(address, next))) {
      pending.push_back(next);
    }
  }
  return exits;
}

}  // namespace cairn
