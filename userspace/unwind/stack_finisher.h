#ifndef CAIRN_USERSPACE_UNWIND_STACK_FINISHER_H_
#define CAIRN_USERSPACE_UNWIND_STACK_FINISHER_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "userspace/events/sample_event.h"
#include "userspace/events/sample_source.h"
#include "userspace/process/process_tracker.h"
#include "userspace/profile/stop_reason.h"
#include "userspace/runtimes/runtime_stacks.h"
#include "userspace/unwind/teach/copy_planner.h"
#include "userspace/unwind/teach/process_tables.h"
#include "userspace/unwind/teach/rule_library.h"
#include "userspace/unwind/teach/taught_process.h"
#include "userspace/unwind/walk/thread_walker.h"

namespace cairn {

struct UserStack {
  absl::Span<const NativeFrame> frames;  // Leaf first.
  StopReason stop_reason = CAIRN_STOP_UNKNOWN;
  RuntimeStack runtime;
};

// Finishes the walks that BPF had no unwind rule for, and teaches it what it
// lacked.
//
// BPF then pauses its walk and sends a copy of the stack. This class walks the
// rest in that copy, and gives BPF the rules and mappings that it met, so that
// the next such sample needs no copy. It keeps what each process's table holds,
// and for each thread a plan of the pages that its copies need. Not
// thread-safe.
class StackFinisher {
 public:
  // `runtimes` may be null.
  StackFinisher(ProcessTracker& processes, BinaryStore& binaries,
                WalkerTables& tables, RuntimeStacks* runtimes,
                DebugFileFinder find_debug_file, size_t max_depth);

  // The result holds as long as the sample does, and until the next call.
  UserStack Finish(Process& process, const SampleEvent& sample);
  // The last result's, before any was distrusted for being read late. They hold
  // if the thread had not run meanwhile. Empty if it needed no stack copy.
  const std::vector<cairn_vm_frame>& vm_frames_as_read() const {
    return vm_frames_as_read_;
  }

  // Walks a thread that is off the CPU, in its own memory. The result holds
  // until the next call.
  UserStack WalkSleeper(Process& process, const SampledTask& task,
                        const cairn_walk& walk);

  // For ProcessTracker::Hooks.
  void Revise(const Process& process);
  void Forget(uint32_t pid);

  void Sweep() { rules_.Sweep(); }

 private:
  TaughtProcess& TaughtOf(const SampledTask& task);
  VmProcess* VmOf(Process& process, const SampledTask& task);
  absl::Span<const LoadedRuntime> RuntimeCodeOf(Process& process,
                                                const SampledTask& task);
  void PublishVm(uint32_t pid, const VmProcess* vm);
  void Introduce(TaughtProcess& taught, const CodePlace& place);
  void IntroduceFamiliarFiles(const Process& process, uint32_t tid,
                              TaughtProcess& taught);
  UserStack Resume(Process& process, TaughtProcess& taught, VmProcess* vm,
                   const SampleEvent& sample);
  // The walk's frames, after the first ones of `earlier`.
  UserStack Walked(const ThreadWalker& walker, cairn_stop_reason stop,
                   RuntimeStack earlier);
  void PlanCopies(const SampledTask& task, std::vector<uint64_t> read,
                  std::optional<uint64_t> missed);
  void Publish(uint32_t pid, TaughtProcess& taught);

  ProcessTracker& processes_;
  WalkerTables& tables_;
  ProcessTables process_tables_;
  RuntimeStacks* runtimes_;
  RuleLibrary rules_;
  size_t max_depth_;
  absl::flat_hash_map<uint32_t, TaughtProcess> taught_;
  absl::flat_hash_map<uint32_t, CopyPlanner> planners_;  // By thread.
  std::vector<NativeFrame> frames_;
  std::vector<uint32_t> stack_pointers_;  // Of those frames.
  std::vector<cairn_vm_frame> vm_frames_;
  std::vector<cairn_vm_frame> vm_frames_as_read_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_STACK_FINISHER_H_
