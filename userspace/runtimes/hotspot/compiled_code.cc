#include "userspace/runtimes/hotspot/compiled_code.h"

#include <algorithm>

#include "userspace/base/byte_reader.h"
#include "userspace/runtimes/hotspot/methods.h"

namespace cairn::hotspot {

CompiledCode::CompiledCode(const Layout& layout, NativeVmWalk& walk)
    : code_start_(walk.blob.code.start),
      method_(cairn_vm_field(&walk, layout.method)) {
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

void CompiledCode::ScopesAt(const Layout& layout, NativeFrame frame,
                            std::vector<Scope>& scopes) const {
  scopes.clear();
  // An entry is for the instruction that ends at its offset.
  const auto entry = std::ranges::upper_bound(
      entries_, static_cast<int32_t>(frame.code().value() - code_start_), {},
      &Entry::code_offset);
  if (entry == entries_.end()) return;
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
