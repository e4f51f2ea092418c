#ifndef CAIRN_USERSPACE_RECORDER_LIVE_BLOCKS_H_
#define CAIRN_USERSPACE_RECORDER_LIVE_BLOCKS_H_

#include <functional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "userspace/base/proc_view.h"
#include "userspace/events/sample_event.h"
#include "userspace/events/sample_source.h"
#include "userspace/profile/entities.h"

namespace cairn {

// Turns sampled allocations into samples of all the heap's kinds.
//
// A block is live if it is still in the source's table when its process or the
// recording ends. Until then this holds the block's sample, which has the
// stack. Not thread-safe.
class LiveBlocks {
 public:
  LiveBlocks(BlockTable& table, const ProcView& proc,
             std::function<void(const Sample&)> store)
      : table_(table), proc_(proc), store_(std::move(store)) {}

  void Add(const Sample& sample, const AllocationEvent& allocation);

  // Forgets the blocks that have been freed, and stores those of processes that
  // have ended, which makes room in the table. Call it now and then.
  absl::Status Sweep() { return Settle(/*is_over=*/false); }
  // Once the source has stopped.
  absl::Status Finish() { return Settle(/*is_over=*/true); }

 private:
  struct Held {
    Sample sample;
    AllocationEvent allocation;
  };

  absl::Status Settle(bool is_over);
  void Store(const Held& block, SampleKind of_bytes, SampleKind of_objects);

  BlockTable& table_;
  const ProcView& proc_;
  std::function<void(const Sample&)> store_;
  std::vector<Held> held_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RECORDER_LIVE_BLOCKS_H_
