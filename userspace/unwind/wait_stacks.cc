#include "userspace/unwind/wait_stacks.h"

#include <utility>

#include "userspace/unwind/walk/live_memory.h"
#include "userspace/unwind/walk/native_walker.h"

namespace cairn {

void WaitStacks::Hold(const SampleEvent& event) {
  Held& held = by_tid_[event.task.tid] = {.wait_number = event.wait->number};
  if (event.user_frames.empty() && event.sleeper == nullptr) return;
  Process* process = processes_.At(event.task, event.time_ns);
  if (process == nullptr) {
    held.stop_reason = CAIRN_STOP_MAPPINGS_LOST;
    return;
  }
  UserStack stack{event.user_frames, event.stop_reason, event.runtime_stack};
  if (event.sleeper != nullptr) {
    stack = WalkSleeper(*process, event);
    if (runtimes_ != nullptr) {
      const RuntimeStack walked =
          runtimes_->WalkSleeper(*process, event, runtime_frames_);
      stack.runtime.head = walked.head;
      stack.runtime.frames = walked.frames;
    }
    held.read_ns = processes_.host().clock.Now();
  } else if (finisher_ != nullptr) {
    stack = finisher_->Finish(*process, event);
    held.vm_frames_if_asleep = finisher_->vm_frames_as_read();
  }
  held.frames.assign(stack.frames.begin(), stack.frames.end());
  held.stop_reason = stack.stop_reason;
  const auto& [head, frames, stack_pointers, vm_frames] = stack.runtime;
  held.runtime = head;
  if (!vm_frames.empty()) HoldVmFrames(*process, event.task, vm_frames, held);
  if (frames.empty()) return;
  held.runtime_frames.assign(frames.begin(), frames.end());
  held.stack_pointers.assign(stack_pointers.begin(), stack_pointers.end());
}

void WaitStacks::HoldVmFrames(Process& process, const SampledTask& task,
                              absl::Span<const cairn_vm_frame> frames,
                              Held& held) {
  held.vm_frames.assign(frames.begin(), frames.end());
  if (held.vm_frames_if_asleep.empty()) {
    held.vm_frames_if_asleep = held.vm_frames;
  }
  held.vm_read_ns = processes_.host().clock.Now();
  VmProcess* vm =
      runtimes_ == nullptr ? nullptr : runtimes_->VmOf(process, task);
  if (vm == nullptr) return;
  // The functions are certain to exist only while the thread waits in them.
  vm->ReadAhead(task.tid, held.vm_frames_if_asleep, held.frames);
}

UserStack WaitStacks::WalkSleeper(Process& process, const SampleEvent& event) {
  if (finisher_ != nullptr) {
    return finisher_->WalkSleeper(process, event.task, *event.sleeper);
  }
  const LiveMemory memory(processes_.host().proc, event.task.tid);
  const auto no_rule = [](uint64_t) -> const cairn_rule* { return nullptr; };
  frames_.clear();
  stack_pointers_.clear();
  const cairn_stop_reason stop =
      WalkStack(*event.sleeper, {memory, memory, no_rule}, /*use_rules=*/false,
                max_depth_, frames_, &stack_pointers_);
  return {frames_,
          static_cast<StopReason>(stop),
          {.stack_pointers = stack_pointers_}};
}

std::optional<UserStack> WaitStacks::Find(const SampleEvent& event) {
  if (!event.wait || !event.wait->stack_was_sent) {
    return std::nullopt;
  }
  const auto found = by_tid_.find(event.task.tid);
  if (found == by_tid_.end() ||
      found->second.wait_number != event.wait->number) {
    return std::nullopt;
  }
  Held& held = found->second;
  held.was_used = true;
  // If the thread may have run during the reading, only its registers hold.
  if (event.time_ns < held.read_ns) {
    return UserStack{absl::MakeSpan(held.frames).first(1),
                     CAIRN_STOP_UNREADABLE_STACK};
  }
  return UserStack{
      held.frames,
      held.stop_reason,
      {held.runtime, held.runtime_frames, held.stack_pointers,
       event.time_ns < held.vm_read_ns ? held.vm_frames
                                       : held.vm_frames_if_asleep}};
}

// An ended thread's stack survives one sweep, for records still in the ring.
void WaitStacks::Sweep() {
  absl::erase_if(by_tid_, [&](auto& entry) {
    auto& [tid, held] = entry;
    if (std::exchange(held.was_used, false)) return false;
    return std::exchange(held.has_ended, !processes_.host().proc.HasTask(tid));
  });
}

}  // namespace cairn
