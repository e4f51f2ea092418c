#include "userspace/runtimes/hotspot/compiled_code.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "arch/instruction.h"
#include "userspace/base/byte_reader.h"
#include "userspace/runtimes/hotspot/methods.h"
#include "userspace/runtimes/vm/instruction_reader.h"

namespace cairn::hotspot {

CompiledCode::CompiledCode(const Layout& layout, NativeVmWalk& walk)
    : code_(walk.blob.code), method_(cairn_vm_field(&walk, layout.method)) {
  const auto word = [&](uint16_t at) { return cairn_vm_field(&walk, at); };
  const auto offset = [&](uint16_t at) -> uint32_t { return word(at); };
  uint64_t base = walk.blob.block + layout.walked.block_size;
  uint64_t scopes = word(layout.scopes_start);
  metadata_ = base + offset(layout.metadata_offset);
  if (layout.walked.has_compact_blobs) {
    base = word(layout.immutable_data);
    scopes = base + offset(layout.pcs_end_offset);
    metadata_ = word(layout.mutable_data) + offset(layout.relocation_size);
  }
  constexpr uint32_t kLargestTable = 1 << 20;
  const std::string table = walk.memory.Bytes(
      base + offset(layout.pcs_offset),
      std::min(offset(layout.pcs_end_offset) - offset(layout.pcs_offset),
               kLargestTable));
  // A PcDesc begins as an Entry does. The first and the last have no scope.
  constexpr size_t kRestOfEntry = 8;
  uint32_t last_scope = 0;
  for (ByteReader reader(table); !reader.empty(); reader.Skip(kRestOfEntry)) {
    const auto entry = reader.Read<Entry>();
    if (entry.scope == 0) continue;
    entries_.push_back(entry);
    last_scope = std::max(last_scope, entry.scope);
  }
  entries_.shrink_to_fit();
  // A scope comes after those of its callers.
  constexpr uint32_t kLongestScope = 15;
  if (last_scope == 0) return;
  scopes_ = walk.memory.Bytes(
      scopes, std::min(last_scope, kLargestTable) + kLongestScope);
}

// A call's entry is at its end, and a poll's at its start.
const CompiledCode::Entry* CompiledCode::EntryFrom(uint64_t address) const {
  const auto entry = std::ranges::lower_bound(
      entries_, static_cast<int32_t>(address - code_.start), {},
      &Entry::code_offset);
  return entry == entries_.end() ? nullptr : &*entry;
}

std::optional<uint64_t> CompiledCode::EntryAhead(uint64_t address,
                                                 ProcessMemory& memory) const {
  using Flow = arch::Instruction::Flow;
  constexpr int kMostInstructions = 128;
  absl::flat_hash_set<uint64_t> loops;
  InstructionReader instructions(memory);
  for (int i = 0; i < kMostInstructions && cairn_range_has(&code_, address);
       ++i) {
    const Entry* entry = EntryFrom(address);
    if (entry != nullptr && code_.start + entry->code_offset == address)
      return address;
    const std::optional<arch::Instruction> next = instructions.At(address);
    if (!next) break;
    // A loop most likely goes round again. One without a poll is then left.
    if (next->flow == Flow::kJump ||
        (next->flow == Flow::kBranch && next->target < address &&
         loops.insert(address).second)) {
      address = next->target;
    } else if (next->flow == Flow::kNext || next->flow == Flow::kBranch ||
               next->is_call()) {
      address += next->size;
    } else {
      break;
    }
  }
  return std::nullopt;
}

void CompiledCode::ScopesAt(const Layout& layout, uint64_t address,
                            std::vector<Scope>& scopes) const {
  scopes.clear();
  const Entry* entry = EntryFrom(address);
  if (entry == nullptr) return;
  constexpr size_t kDeepestInlining = 256;
  ByteReader reader(scopes_);
  for (uint32_t at = entry->scope; at != 0;) {
    reader.Seek(at);
    at = ReadCompressed(layout, reader);
    const uint32_t method = ReadCompressed(layout, reader);
    scopes.push_back(
        {at == 0 ? 0 : method,
         static_cast<int32_t>(ReadCompressed(layout, reader) - 1)});
    if (!reader.ok() || scopes.size() > kDeepestInlining) return scopes.clear();
  }
}

uint64_t CompiledCode::MethodAt(uint32_t index, ProcessMemory& memory) const {
  return index == 0 ? method_ : memory.Get(metadata_ + 8ULL * (index - 1));
}

}  // namespace cairn::hotspot
