#include "userspace/recorder/live_blocks.h"

#include "absl/container/flat_hash_map.h"
#include "userspace/base/status_macros.h"

namespace cairn {

void LiveBlocks::Add(const Sample& sample, const AllocationEvent& allocation) {
  held_.push_back({sample, allocation});
  Store(held_.back(), SampleKind::kAllocated, SampleKind::kAllocatedObjects);
}

absl::Status LiveBlocks::Settle(bool is_over) {
  if (held_.empty()) return absl::OkStatus();
  // Before the table is read, or a process could free a block in between.
  absl::flat_hash_map<uint32_t, bool> has_ended;
  for (const Held& block : held_) {
    const auto [known, is_new] = has_ended.try_emplace(block.allocation.owner);
    if (is_new) known->second = is_over || !proc_.HasTask(known->first);
  }
  ASSIGN_OR_RETURN(const auto live, table_.ReadBlocks());
  std::erase_if(held_, [&](const Held& block) {
    const auto found = live.find(block.allocation.id);
    if (found == live.end()) return true;
    if (!has_ended[block.allocation.owner]) return false;
    Store(block, SampleKind::kLive, SampleKind::kLiveObjects);
    if (!is_over) table_.RemoveBlock(found->second);
    return true;
  });
  return absl::OkStatus();
}

void LiveBlocks::Store(const Held& block, SampleKind of_bytes,
                       SampleKind of_objects) {
  Sample sample = block.sample;
  sample.kind = of_bytes;
  store_(sample);
  sample.kind = of_objects;
  sample.weight = block.allocation.objects;
  store_(sample);
}

}  // namespace cairn
