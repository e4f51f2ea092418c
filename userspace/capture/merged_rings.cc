#include "userspace/capture/merged_rings.h"

#include <optional>
#include <queue>

#include "userspace/events/record_decoder.h"

namespace cairn {

bool MergedRings::Drain(int64_t now_ns,
                        absl::FunctionRef<void(absl::string_view)> visit) {
  if (rings_.size() == 1) return rings_[0].Drain(visit);

  struct Front {
    int64_t time_ns;
    SampleRing* ring;
    absl::string_view record;

    bool operator<(const Front& other) const { return time_ns > other.time_ns; }
  };
  std::priority_queue<Front> earliest;
  // A record that is being written may be earlier than all others. So may one
  // that comes just after a ring was looked at, but not earlier than `now_ns`.
  const auto offer = [&](SampleRing& ring) {
    const std::optional<absl::string_view> record = ring.Front();
    if (!record) return ring.is_drained();
    const int64_t time_ns = RecordTime(*record);
    if (time_ns <= now_ns) earliest.push({time_ns, &ring, *record});
    return true;
  };
  for (SampleRing& ring : rings_) {
    ring.Look();
    if (!offer(ring)) return false;
  }
  while (!earliest.empty()) {
    const Front front = earliest.top();
    earliest.pop();
    visit(front.record);
    front.ring->Pop();
    if (!offer(*front.ring)) return false;
  }
  return true;
}

}  // namespace cairn
