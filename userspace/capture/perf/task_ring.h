#ifndef CAIRN_USERSPACE_CAPTURE_PERF_TASK_RING_H_
#define CAIRN_USERSPACE_CAPTURE_PERF_TASK_RING_H_

#include <linux/perf_event.h>

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/base/memory_map.h"
#include "userspace/base/unique_fd.h"
#include "userspace/capture/ring_bytes.h"
#include "userspace/events/task_event.h"

namespace cairn {

// Reads one CPU's perf ring buffer of mmap, fork, exec and exit records, from
// which cairn learns what each process has mapped. It owns the perf event and
// the mapping of the buffer, whose first page holds the read position. Drain
// never blocks: to wait for records, poll fd(). For one thread at a time.
class TaskRing {
 public:
  // `size` is a power of two, and at least a page. The ring wakes its reader
  // for each record, or else only as it fills.
  static absl::StatusOr<TaskRing> Open(int cpu, size_t size,
                                       bool wake_for_each);

  int fd() const { return event_.get(); }

  // Appends the events so far, and a kLoss if any may have been dropped.
  void Drain(std::vector<TaskEvent>& events);

 private:
  TaskRing(UniqueFd event, MemoryMap<perf_event_mmap_page> control,
           RingBytes bytes);

  UniqueFd event_;
  MemoryMap<perf_event_mmap_page> control_;  // The data follows it.
  RingBytes bytes_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_PERF_TASK_RING_H_
