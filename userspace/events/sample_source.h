#ifndef CAIRN_USERSPACE_EVENTS_SAMPLE_SOURCE_H_
#define CAIRN_USERSPACE_EVENTS_SAMPLE_SOURCE_H_

#include <cstdint>
#include <map>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "cairn/copy_plan.h"
#include "cairn/heap.h"
#include "cairn/rule_tables.h"
#include "cairn/runtime.h"
#include "cairn/vm.h"
#include "userspace/events/task_event.h"
#include "userspace/profile/profile_info.h"

namespace cairn {

// The tables from which a source's own walker takes its unwind rules. Userspace
// fills them; see "Unwind rules" in docs/architecture.md.
class WalkerTables {
 public:
  virtual ~WalkerTables() = default;

  virtual cairn_rule_cache& rule_cache() = 0;
  virtual absl::Span<cairn_mapping> mapping_pool() = 0;
  // Null removes it. The source may also drop one at any time.
  virtual void SetVm(uint32_t pid, const cairn_vm* vm) = 0;
  virtual void SetCopyPlan(uint32_t tid, const cairn_copy_plan& plan) = 0;
};

// The sampled blocks of the heap that have not been freed. A block is there
// before its sample is sent.
class BlockTable {
 public:
  virtual ~BlockTable() = default;

  // By AllocationEvent::id.
  virtual absl::StatusOr<absl::flat_hash_map<uint64_t, cairn_block>>
  ReadBlocks() = 0;
  virtual void RemoveBlock(const cairn_block& block) = 0;
};

// A source's own totals since it started.
struct SourceCounts {
  uint64_t taken = 0;
  std::map<LossCause, uint64_t> lost;
  uint64_t heap_calls = 0;
};

// Where a recording's samples and task events come from: the kernel (Capture),
// or a fixture that a test replays. One thread makes all calls.
class SampleSource {
 public:
  // Has the caller empty the ring buffer, through DrainRecords.
  using Drain = absl::FunctionRef<void()>;

  virtual ~SampleSource() = default;

  // The event, its period and the properties.
  virtual ProfileInfo Describe() const = 0;
  virtual uint32_t max_depth() const = 0;
  // Null if walks follow frame pointers alone.
  virtual WalkerTables* walker_tables() = 0;
  // Null if no runtime's memory is to be read.
  virtual cairn_runtime_tables* runtime_tables() = 0;
  // Null unless it samples allocations.
  virtual BlockTable* block_table() { return nullptr; }
  // Otherwise only runtimes whose frames are on the native stack are read.
  virtual bool walks_interpreters() const { return true; }
  // The processes that are targets now, or perhaps more.
  virtual std::vector<uint32_t> PresentPids() const = 0;
  virtual bool MayBeTarget(uint32_t pid) const = 0;

  // Reports what was going on before the start, such as sleeping threads.
  virtual absl::Status Prepare(Drain drain) = 0;
  virtual absl::Status Start(int64_t start_ns) = 0;
  // Sleeps until there is work, for at most `timeout_ns`, and then drains.
  virtual void Poll(int64_t timeout_ns, Drain drain) = 0;
  // Returns the time at which sampling stopped.
  virtual int64_t Stop(Drain drain) = 0;

  // Visits the records written before the call. False if it had to stop at one
  // that was still being written.
  virtual bool DrainRecords(
      absl::FunctionRef<void(absl::string_view)> visit) = 0;
  // Appends every task event from before the call, in no order.
  virtual void DrainTaskEvents(std::vector<TaskEvent>& events) = 0;
  virtual SourceCounts Count() const = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_EVENTS_SAMPLE_SOURCE_H_
