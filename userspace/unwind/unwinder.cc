#include "userspace/unwind/unwinder.h"

#include <utility>

namespace cairn {

Unwinder::Unwinder(ProcessTracker& processes, BinaryStore& binaries,
                   WalkerTables* tables, RuntimeStacks* runtimes,
                   DebugFileFinder find_debug_file, size_t max_depth)
    : processes_(processes),
      finisher_(tables == nullptr ? nullptr
                                  : std::make_unique<StackFinisher>(
                                        processes, binaries, *tables, runtimes,
                                        std::move(find_debug_file), max_depth)),
      wait_stacks_(processes, finisher_.get(), runtimes, max_depth) {
  if (!finisher_) entry_frames_.emplace(processes, binaries);
}

std::optional<Unwinder::Result> Unwinder::Unwind(const SampleEvent& event) {
  if (event.wait && event.wait->is_stack_only) {
    wait_stacks_.Hold(event);
    return std::nullopt;
  }
  const std::optional<UserStack> held = wait_stacks_.Find(event);
  UserStack stack = held.value_or(
      UserStack{event.user_frames, event.stop_reason, event.runtime_stack});
  Process* process =
      stack.frames.empty() ? nullptr : processes_.At(event.task, event.time_ns);
  if (process == nullptr) return Result{nullptr, stack};

  // BPF has rules only for mappings that we know.
  const bool was_walked_by_rules = stack.stop_reason == CAIRN_STOP_COMPLETE &&
                                   stack.runtime.vm_frames.empty();
  if (!was_walked_by_rules)
    processes_.ExpectCodeAt(*process, stack.frames[0].code());
  if (finisher_ && !held) stack = finisher_->Finish(*process, event);
  if (entry_frames_ && stack.stop_reason == CAIRN_STOP_END_OF_CHAIN &&
      entry_frames_->Contains(*process, event.task.tid, stack.frames.back())) {
    stack.stop_reason = CAIRN_STOP_COMPLETE;
  }
  return Result{process, stack};
}

void Unwinder::Revise(const Process& process) {
  if (finisher_) finisher_->Revise(process);
}

void Unwinder::Forget(uint32_t pid) {
  if (finisher_) finisher_->Forget(pid);
}

void Unwinder::Sweep() {
  wait_stacks_.Sweep();
  if (finisher_) finisher_->Sweep();
  if (entry_frames_) entry_frames_->Sweep();
}

}  // namespace cairn
