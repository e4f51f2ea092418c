#ifndef CAIRN_USERSPACE_UNWIND_TEACH_PROCESS_TABLES_H_
#define CAIRN_USERSPACE_UNWIND_TEACH_PROCESS_TABLES_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "cairn/rule_tables.h"

namespace cairn {

// Writes each process's table of mappings, in memory that BPF reads at the same
// time without a lock.
//
// A table takes a run of the pool, whose length is a power of two, so a process
// with few hot libraries leaves room for one with thousands. Any table may be
// dropped to make room. That costs its process one stack copy, after which it
// is set again. There must be only one writer.
class ProcessTables {
 public:
  // Both start as zeros, and outlive this. The pool holds the largest table.
  ProcessTables(cairn_rule_cache& shared, absl::Span<cairn_mapping> pool)
      : shared_(shared), pool_(pool) {}

  bool Has(uint32_t pid) const { return cairn_find_table(&shared_, pid) != 0; }
  bool has_room_to_spare() const { return used_ < pool_.size() / 2; }
  // `mappings` are in the order of their addresses. With none, it is removed.
  void Set(uint32_t pid, uint64_t address_space,
           absl::Span<const cairn_mapping> mappings);
  void Remove(uint32_t pid) { Set(pid, 0, {}); }

  // Call it after setting a table without a mapping that was replaced. Returns
  // the last epoch in which BPF may have used that mapping.
  uint32_t EndEpoch(uint32_t pid);

 private:
  cairn_process_bucket& BucketOf(uint32_t pid) {
    return shared_.processes[pid % CAIRN_PROCESS_BUCKETS];
  }
  uint32_t Allocate(uint32_t size);
  void Free(uint64_t place);
  void DropAll();

  cairn_rule_cache& shared_;
  absl::Span<cairn_mapping> pool_;
  uint32_t used_ = 0;  // Of the pool, from its start.
  // Where free runs begin, by the logarithm of their length.
  std::array<std::vector<uint32_t>, CAIRN_TABLE_BITS + 1> free_runs_;
  uint32_t evictions_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_TEACH_PROCESS_TABLES_H_
