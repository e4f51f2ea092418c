#include "userspace/unwind/teach/rule_cache.h"

#include <algorithm>
#include <bit>

namespace cairn {

const cairn_rule* RuleCache::Find(uint64_t code_address) const {
  const uint32_t index = cairn_cached_rule_index(&shared_, code_address);
  return index == 0 ? nullptr : &shared_.rules[index];
}

uint32_t RuleCache::Intern(const cairn_rule& rule) {
  const auto key = std::bit_cast<std::array<uint64_t, 4>>(rule);
  if (const auto known = indexes_.find(key); known != indexes_.end()) {
    return known->second;
  }
  if (is_full()) return 0;
  const uint32_t index = indexes_.size() + 1;
  shared_.rules[index] = rule;
  return indexes_[key] = index;
}

void RuleCache::Add(uint64_t start, uint64_t end, uint32_t index) {
  if (index == 0) return;
  for (; start < end; start = (start | CAIRN_BLOCK_MASK) + 1) {
    AddEntry(start, std::min(start | CAIRN_BLOCK_MASK, end - 1), index);
  }
}

void RuleCache::Prefetch(uint64_t start, uint64_t end) const {
  for (; start < end; start = (start | CAIRN_BLOCK_MASK) + 1) {
    __builtin_prefetch(&shared_.entries[cairn_home_slot(start)]);
  }
}

void RuleCache::AddEntry(uint64_t first, uint64_t last, uint32_t index) {
  const uint64_t entry = cairn_rule_entry(first, last, index);
  uint64_t* slots = &shared_.entries[cairn_home_slot(first)];
  // It replaces an entry that begins at the same byte.
  constexpr int kRestBits = CAIRN_RULE_INDEX_BITS + CAIRN_BLOCK_BITS;
  uint64_t* slot = std::find_if(slots, slots + CAIRN_PROBES, [&](uint64_t old) {
    return old == 0 || old >> kRestBits == first;
  });
  if (slot == slots + CAIRN_PROBES) slot = slots + evictions_++ % CAIRN_PROBES;
  // The rule must be in place before BPF can see its index.
  __atomic_store_n(slot, entry, __ATOMIC_RELEASE);
}

void RuleCache::Clear() {
  for (uint64_t& entry : shared_.entries) {
    __atomic_store_n(&entry, 0, __ATOMIC_RELAXED);
  }
  indexes_.clear();
}

}  // namespace cairn
