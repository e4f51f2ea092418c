#ifndef CAIRN_USERSPACE_PROCESS_PROCESS_TRACKER_H_
#define CAIRN_USERSPACE_PROCESS_PROCESS_TRACKER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "userspace/events/sample_event.h"
#include "userspace/events/task_event.h"
#include "userspace/modules/binary_store.h"
#include "userspace/process/process.h"
#include "userspace/process/task_event_queue.h"

namespace cairn {

// Knows what each process had mapped at the moment of each sample.
//
// Samples are read some time after they were taken, when their process may have
// called exec or ended. So the tracker queues the kernel's task events
// (mappings, forks, execs and exits), and applies them in time order only as
// far as the sample in hand. "The replay" below is that position in time. A
// process that began before the recording, or whose events were lost, is read
// from /proc. See "Mappings have a time" in docs/architecture.md. Not
// thread-safe.
class ProcessTracker {
 public:
  struct Hooks {
    // Appends every event from before the call.
    std::function<void(std::vector<TaskEvent>&)> drain;
    // Whose files are worth opening before they are sampled.
    std::function<bool(uint32_t pid)> is_target;
    // Some of its addresses may have come to mean other code.
    std::function<void(const Process&)> on_replace;
    std::function<void(uint32_t pid)> on_gone;
  };

  // It looks at the host of `binaries`.
  ProcessTracker(BinaryStore& binaries, Hooks hooks);

  Host host() const { return host_; }

  // For the processes that were there before the recording. Events must be
  // flowing already. They are read from /proc until `most_mappings` are known,
  // and the others when they are first sampled, or fork.
  // Returns those that were read.
  std::vector<Process*> Adopt(std::vector<uint32_t> pids, size_t most_mappings);

  // No sample from before `time_ns` may be outstanding.
  void AdvanceTo(int64_t time_ns);

  // Begins to fetch the memory that At reads first.
  void Prefetch(uint32_t pid) const { processes_.prefetch(pid); }
  // The process of a sample that has a user stack, as it was then; null if
  // events of that time were lost, and it may have had some. It holds until the
  // next advance.
  Process* At(const SampledTask& task, int64_t time_ns);

  // For a process seen running at `address`. The kernel does not report code
  // that mremap moved, so this looks in /proc if need be, at most once a
  // second.
  void ExpectCodeAt(Process& process, RuntimeAddress address);

  // What `mapping` holds; `tid` is one of the process's threads.
  const std::shared_ptr<Binary>& BinaryOf(Process& process, uint32_t tid,
                                          const Mapping& mapping);

  // Forgets processes whose last thread has ended.
  void Reap();

  uint64_t losses() const { return losses_; }

 private:
  // Learns from /proc how a process stands at the present point of the replay.
  Process& Snapshot(uint32_t pid);
  bool IsInDoubt(const Process& process) const {
    return process.losses_passed != losses_;
  }
  void Refill();
  void Apply(const TaskEvent& event);
  void ApplyFork(const TaskEvent& event);
  Process& Restart(uint32_t pid, bool is_known);
  void ApplyMapping(Process& process, const TaskEvent& event);
  // Resolves a target's file at once, while it is likely to be there.
  void OpenEarly(Process& process, uint32_t tid, const Mapping& mapping,
                 JitModules::Seen seen);
  void NoticeMovedCode(Process& process, uint32_t tid);
  void SearchForCopiedCode(Process& process);
  const std::shared_ptr<Binary>& JitOf(Process& process, uint32_t tid);

  BinaryStore& binaries_;
  Host host_;
  Hooks hooks_;
  absl::node_hash_map<uint32_t, Process> processes_;
  TaskEventQueue pending_;
  int64_t drained_until_ns_ = 0;
  int64_t replayed_until_ns_ = 0;
  int64_t lost_until_ns_ = 0;
  // Processes that may have ended, with when they were first seen gone, or 0.
  absl::flat_hash_map<uint32_t, int64_t> ending_;
  uint64_t last_version_ = 0;
  uint32_t reaps_ = 0;
  uint64_t losses_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROCESS_PROCESS_TRACKER_H_
