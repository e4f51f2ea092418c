#ifndef CAIRN_USERSPACE_UNWIND_TEACH_RULE_CACHE_H_
#define CAIRN_USERSPACE_UNWIND_TEACH_RULE_CACHE_H_

#include <array>
#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "cairn/rule_tables.h"

namespace cairn {

// Writes the rule cache: a hash table from code addresses to unwind rules, in
// memory that BPF reads at the same time without a lock. Equal rules are stored
// once. When an address's slots are all taken, a new entry overwrites one of
// them, and that rule is learned again if it is needed. There must be only one
// writer.
class RuleCache {
 public:
  // `shared` starts as zeros, and outlives this.
  explicit RuleCache(cairn_rule_cache& shared) : shared_(shared) {}

  const cairn_rule* Find(uint64_t code_address) const;

  // The rule's index, or 0 if there is no room for another rule.
  uint32_t Intern(const cairn_rule& rule);
  bool is_full() const { return indexes_.size() + 1 >= CAIRN_RULES; }

  // For the code addresses from `start` up to `end`.
  void Add(uint64_t start, uint64_t end, uint32_t index);
  // Begins to fetch the memory that Add needs for them, which is scattered.
  void Prefetch(uint64_t start, uint64_t end) const;
  void Clear();

 private:
  void AddEntry(uint64_t first, uint64_t last, uint32_t index);

  cairn_rule_cache& shared_;
  absl::flat_hash_map<std::array<uint64_t, 4>, uint32_t> indexes_;
  uint32_t evictions_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_TEACH_RULE_CACHE_H_
