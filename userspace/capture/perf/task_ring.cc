#include "userspace/capture/perf/task_ring.h"

#include <linux/limits.h>

#include <utility>

#include "userspace/base/clock.h"
#include "userspace/base/status_macros.h"
#include "userspace/capture/perf/perf_event.h"

namespace cairn {

absl::StatusOr<TaskRing> TaskRing::Open(int cpu, size_t size,
                                        bool wake_for_each) {
  ASSIGN_OR_RETURN(UniqueFd event,
                   OpenTaskEvent(cpu, wake_for_each ? 1 : size / 4));
  const size_t page = getpagesize();
  ASSIGN_OR_RETURN(auto control,
                   MapShared<perf_event_mmap_page>(
                       event.get(), 0, page + size, PROT_READ | PROT_WRITE,
                       "a perf ring (is ulimit -l too low?)"));
  SetEventEnabled(event, true);
  RingBytes bytes(reinterpret_cast<const char*>(control.get()) + page, size);
  return TaskRing(std::move(event), std::move(control), std::move(bytes));
}

TaskRing::TaskRing(UniqueFd event, MemoryMap<perf_event_mmap_page> control,
                   RingBytes bytes)
    : event_(std::move(event)),
      control_(std::move(control)),
      bytes_(std::move(bytes)) {}

void TaskRing::Drain(std::vector<TaskEvent>& events) {
  const uint64_t start = control_->data_tail;
  const uint64_t end = __atomic_load_n(&control_->data_head, __ATOMIC_ACQUIRE);
  if (start == end) return;
  // While less than this is in use, any record fits.
  const size_t safe_use = bytes_.size() - PATH_MAX - 256;
  int64_t whole_until = 0;
  for (uint64_t position = start; position < end;) {
    const uint16_t size =
        reinterpret_cast<const perf_event_header*>(bytes_.At(position))->size;
    const absl::string_view record = bytes_.Record(position, size);
    if (position - start < safe_use) whole_until = PerfRecordTime(record);
    if (std::optional<TaskEvent> event = DecodePerfRecord(record)) {
      events.push_back(*std::move(event));
    }
    position += size;
  }
  __atomic_store_n(&control_->data_tail, end, __ATOMIC_SEQ_CST);

  // The kernel reports a loss only with its next record, which may be long
  // after the samples that the loss spoils. So judge by how full the ring got.
  const uint64_t most_used =
      __atomic_load_n(&control_->data_head, __ATOMIC_SEQ_CST) - start;
  if (most_used < safe_use) return;
  events.push_back({TaskEvent::Kind::kLoss, whole_until, MonotonicNanos()});
}

}  // namespace cairn
