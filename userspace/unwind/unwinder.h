#ifndef CAIRN_USERSPACE_UNWIND_UNWINDER_H_
#define CAIRN_USERSPACE_UNWIND_UNWINDER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "userspace/events/sample_event.h"
#include "userspace/events/sample_source.h"
#include "userspace/process/process_tracker.h"
#include "userspace/unwind/entry_frames.h"
#include "userspace/unwind/stack_finisher.h"
#include "userspace/unwind/wait_stacks.h"

namespace cairn {

// Gives each sample its whole user stack, whichever way that comes: walked by
// BPF, paused there and finished from a stack copy, or sent ahead of a wait. It
// owns the classes that do each of those. Not thread-safe.
class Unwinder {
 public:
  struct Result {
    // Null if there is no user stack, or its mappings were lost.
    Process* process = nullptr;
    UserStack stack;
  };

  // `tables` is null if the source follows frame pointers alone, and `runtimes`
  // if it reads none.
  Unwinder(ProcessTracker& processes, BinaryStore& binaries,
           WalkerTables* tables, RuntimeStacks* runtimes,
           DebugFileFinder find_debug_file, size_t max_depth);
  Unwinder(const Unwinder&) = delete;
  Unwinder& operator=(const Unwinder&) = delete;

  // Nothing for an event that only brings the stack of later samples. The
  // result holds as long as the event does, and until the next call.
  std::optional<Result> Unwind(const SampleEvent& event);

  // For ProcessTracker::Hooks.
  void Revise(const Process& process);
  void Forget(uint32_t pid);

  // Lets go of what belongs to threads and binaries that are gone.
  void Sweep();

 private:
  ProcessTracker& processes_;
  std::unique_ptr<StackFinisher> finisher_;  // With unwind rules only.
  std::optional<EntryFrames> entry_frames_;  // Without them only.
  WaitStacks wait_stacks_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_UNWINDER_H_
