#ifndef CAIRN_USERSPACE_UNWIND_WAIT_STACKS_H_
#define CAIRN_USERSPACE_UNWIND_WAIT_STACKS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/events/record_decoder.h"
#include "userspace/process/process_tracker.h"
#include "userspace/runtimes/runtime_stacks.h"
#include "userspace/unwind/stack_finisher.h"

namespace cairn {

// The user stack of each waiting thread.
//
// A stack is walked as its thread leaves the CPU, but the wait is reported
// later, and a long one in several pieces. This class finishes such a stack
// once, and holds it for those samples. For a thread that was already asleep,
// BPF sends only the registers, and the stack is read from the live process.
// Not thread-safe.
class WaitStacks {
 public:
  // Without a finisher, walks follow frame pointers. `runtimes` may be null
  // too.
  WaitStacks(ProcessTracker& processes, StackFinisher* finisher,
             RuntimeStacks* runtimes, size_t max_depth)
      : processes_(processes),
        finisher_(finisher),
        runtimes_(runtimes),
        max_depth_(max_depth) {}

  // For an event whose wait is_stack_only.
  void Hold(const SampleEvent& event);

  // Nothing for a sample that brings its own stack. The result holds until the
  // next call of any method.
  std::optional<UserStack> Find(const SampleEvent& event);

  // Drops the stacks of threads that have ended. Call it now and then.
  void Sweep();

 private:
  struct Held {
    uint64_t wait_number = 0;
    std::vector<NativeFrame> frames;
    StopReason stop_reason = CAIRN_STOP_NO_USER_STACK;
    cairn_runtime_stack runtime{};
    std::vector<cairn_runtime_frame> runtime_frames;
    std::vector<uint32_t> stack_pointers;
    std::vector<cairn_vm_frame> vm_frames;
    // Better ones, for a wait that had not ended by that time.
    std::vector<cairn_vm_frame> vm_frames_if_asleep;
    int64_t vm_read_ns = 0;
    // If they were read from the live thread: when that was over.
    int64_t read_ns = 0;
    bool was_used = true;  // Since the last sweep.
    bool has_ended = false;
  };

  void HoldVmFrames(Process& process, const SampledTask& task,
                    absl::Span<const cairn_vm_frame> frames, Held& held);
  UserStack WalkSleeper(Process& process, const SampleEvent& event);

  ProcessTracker& processes_;
  StackFinisher* finisher_;
  RuntimeStacks* runtimes_;
  size_t max_depth_;
  absl::flat_hash_map<uint32_t, Held> by_tid_;
  // Of the last sleeper.
  std::vector<NativeFrame> frames_;
  std::vector<uint32_t> stack_pointers_;
  std::vector<cairn_runtime_frame> runtime_frames_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_WAIT_STACKS_H_
