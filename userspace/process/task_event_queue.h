#ifndef CAIRN_USERSPACE_PROCESS_TASK_EVENT_QUEUE_H_
#define CAIRN_USERSPACE_PROCESS_TASK_EVENT_QUEUE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/events/task_event.h"

namespace cairn {

// The task events that have been read and not yet applied, in time order.
class TaskEventQueue {
 public:
  void Add(TaskEvent event) {
    ++counts_by_pid_[event.pid];
    const int64_t time_ns = event.time_ns;
    by_time_.emplace_hint(by_time_.end(), time_ns, std::move(event));
  }

  // Takes out the earliest, unless it is later than `time_ns`.
  std::optional<TaskEvent> PopUntil(int64_t time_ns) {
    if (by_time_.empty() || by_time_.begin()->first > time_ns)
      return std::nullopt;
    TaskEvent event = std::move(by_time_.extract(by_time_.begin()).mapped());
    if (--counts_by_pid_[event.pid] == 0) counts_by_pid_.erase(event.pid);
    return event;
  }

  // Those that change the process's mappings, or may: a loss is of any process.
  std::vector<const TaskEvent*> ChangesTo(uint32_t pid) const {
    std::vector<const TaskEvent*> changes;
    if (!counts_by_pid_.contains(pid) && !counts_by_pid_.contains(0)) {
      return changes;
    }
    for (const auto& [time_ns, event] : by_time_) {
      if (event.kind == TaskEvent::Kind::kLoss ||
          (event.pid == pid && event.kind != TaskEvent::Kind::kLeaderExit)) {
        changes.push_back(&event);
      }
    }
    return changes;
  }

 private:
  std::multimap<int64_t, TaskEvent> by_time_;
  absl::flat_hash_map<uint32_t, uint32_t> counts_by_pid_;  // Losses have PID 0.
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROCESS_TASK_EVENT_QUEUE_H_
