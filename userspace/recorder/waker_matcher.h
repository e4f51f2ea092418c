#ifndef CAIRN_USERSPACE_RECORDER_WAKER_MATCHER_H_
#define CAIRN_USERSPACE_RECORDER_WAKER_MATCHER_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/events/sample_event.h"
#include "userspace/profile/entities.h"

namespace cairn {

// Gives each wait its waker.
//
// A waker is reported just ahead of the end of its wait. But a long wait is
// reported in parts, before anyone knows who will end it, so this holds those
// parts back. Not thread-safe.
class WakerMatcher {
 public:
  explicit WakerMatcher(std::function<void(const Sample&)> store)
      : store_(std::move(store)) {}

  void AddWaker(const Sample& waker, const WakeUpEvent& woke);
  void AddWait(const Sample& sample, uint32_t tid, const WaitEvent& event);

  // Forgets the wakers of waits that are long over. Call it about once a
  // second.
  void Sweep();
  // Stores the waits that nobody has ended.
  void Finish();

 private:
  struct Wait {
    uint64_t number = 0;
    std::optional<Sample> waker;
    std::vector<Sample> parts;
    int idle_sweeps = 0;
  };

  // The thread's entry, which from now on is about that wait.
  Wait& Reach(uint32_t tid, uint64_t number);
  void StoreParts(Wait& wait);

  std::function<void(const Sample&)> store_;
  absl::flat_hash_map<uint32_t, Wait> by_tid_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RECORDER_WAKER_MATCHER_H_
