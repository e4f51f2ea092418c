#include "userspace/unwind/stack_finisher.h"

#include <utility>

#include "userspace/unwind/walk/live_memory.h"

namespace cairn {

StackFinisher::StackFinisher(ProcessTracker& processes, BinaryStore& binaries,
                             WalkerTables& tables, RuntimeStacks* runtimes,
                             DebugFileFinder find_debug_file, size_t max_depth)
    : processes_(processes),
      tables_(tables),
      process_tables_(tables.rule_cache(), tables.mapping_pool()),
      runtimes_(runtimes),
      rules_(binaries, tables.rule_cache(), std::move(find_debug_file)),
      max_depth_(max_depth) {}

UserStack StackFinisher::Finish(Process& process, const SampleEvent& sample) {
  const SampledTask& task = sample.task;
  TaughtProcess& taught = TaughtOf(task);
  vm_frames_as_read_.clear();
  const bool is_paused = sample.stop_reason == CAIRN_STOP_RULE_NOT_LOADED;
  // No rule was applied to the frame at which a walk paused.
  if (const std::optional<size_t> stale = taught.FirstStaleFrame(
          sample.rule_epoch,
          sample.user_frames.first(sample.user_frames.size() - is_paused))) {
    return {sample.user_frames.first(*stale + 1), CAIRN_STOP_STALE_RULE,
            sample.runtime_stack};
  }
  if (!is_paused)
    return {sample.user_frames, sample.stop_reason, sample.runtime_stack};

  if (rules_.is_exhausted()) {
    for (auto& [pid, other] : taught_) {
      other.TakeAllBack();
      Publish(pid, other);
    }
    rules_.Clear();
  }
  VmProcess* vm = VmOf(process, task);
  const bool is_new = taught.size() == 0;
  const UserStack stack = Resume(process, taught, vm, sample);
  if (is_new) IntroduceFamiliarFiles(process, task.tid, taught);
  if (taught.has_changes() || !process_tables_.Has(task.pid)) {
    Publish(task.pid, taught);
  }
  PublishVm(task.pid, vm);
  return stack;
}

VmProcess* StackFinisher::VmOf(Process& process, const SampledTask& task) {
  return runtimes_ == nullptr ? nullptr : runtimes_->VmOf(process, task);
}

absl::Span<const LoadedRuntime> StackFinisher::RuntimeCodeOf(
    Process& process, const SampledTask& task) {
  if (runtimes_ == nullptr) return {};
  return runtimes_->CodeOf(process, task);
}

void StackFinisher::PublishVm(uint32_t pid, const VmProcess* vm) {
  if (vm != nullptr) tables_.SetVm(pid, &vm->taught());
}

TaughtProcess& StackFinisher::TaughtOf(const SampledTask& task) {
  TaughtProcess& taught =
      taught_.try_emplace(task.pid, task.address_space).first->second;
  if (taught.token() != task.address_space) {
    taught = TaughtProcess(task.address_space);
  }
  return taught;
}

void StackFinisher::Introduce(TaughtProcess& taught, const CodePlace& place) {
  if (!taught.Knows(place.address)) {
    taught.Add(place.mapping, rules_.Describe(place));
  }
}

// Where other processes have been sampled, this one is likely to be too, and
// each such mapping would cost it another stack copy.
void StackFinisher::IntroduceFamiliarFiles(const Process& process, uint32_t tid,
                                           TaughtProcess& taught) {
  constexpr size_t kMostSearched = 512;
  constexpr size_t kLargestTable = 32;
  const auto& mappings = process.memory.by_end();
  if (!process_tables_.has_room_to_spare() || mappings.size() > kMostSearched)
    return;
  for (const auto& [end, mapping] : mappings) {
    if (taught.size() >= kLargestTable) return;
    const MappedFile* file = mapping.file.get();
    if (file != nullptr && file->binary != nullptr &&
        rules_.HasMet(*file->binary)) {
      Introduce(taught, {.mapping = mapping,
                         .binary = file->binary,
                         .address = mapping.start,
                         .tid = tid});
    }
  }
}

UserStack StackFinisher::WalkSleeper(Process& process, const SampledTask& task,
                                     const cairn_walk& walk) {
  TaughtProcess& taught = TaughtOf(task);
  const auto on_code = [&](const CodePlace& at) { Introduce(taught, at); };
  const LiveMemory memory(processes_.host().proc, task.tid);
  frames_.clear();
  VmProcess* vm = VmOf(process, task);
  ThreadWalker walker(
      processes_, rules_,
      {process, task.tid, memory, on_code, vm, RuntimeCodeOf(process, task)});
  const cairn_stop_reason stop = walker.Walk(walk, max_depth_, frames_);
  if (taught.has_changes()) Publish(task.pid, taught);
  if (!walker.vm_frames().empty()) PublishVm(task.pid, vm);
  return Walked(walker, stop, {});
}

UserStack StackFinisher::Resume(Process& process, TaughtProcess& taught,
                                VmProcess* vm, const SampleEvent& sample) {
  const StackCopy* copy = sample.stack_copy;
  std::vector<uint64_t> read;
  read.reserve(256);
  std::optional<uint64_t> missed;
  const auto read_stack = [&](uint64_t address, uint64_t* word) {
    read.push_back(address);
    if (copy->ReadWord(address, word)) return true;
    missed = address;
    return false;
  };
  const auto on_code = [&](const CodePlace& at) { Introduce(taught, at); };
  ThreadWalker walker(processes_, rules_,
                      {process, sample.task.tid, read_stack, on_code, vm,
                       RuntimeCodeOf(process, sample.task)});
  if (copy == nullptr) {
    const cairn_rule last = walker.RuleOf(sample.user_frames.back());
    return {
        sample.user_frames,
        last.kind == CAIRN_RULE_STOP ? last.stop_reason : sample.stop_reason,
        sample.runtime_stack};
  }

  frames_.assign(sample.user_frames.begin(), sample.user_frames.end() - 1);
  const cairn_stop_reason stop = walker.Walk(copy->walk, max_depth_, frames_);
  const bool left_copy = stop == CAIRN_STOP_UNREADABLE_STACK;
  PlanCopies(sample.task, std::move(read), left_copy ? missed : std::nullopt);
  const UserStack stack =
      Walked(walker, left_copy ? CAIRN_STOP_COPY_TOO_SHORT : stop,
             sample.runtime_stack);
  if (vm != nullptr) {
    vm_frames_as_read_ = vm_frames_;
    vm->DistrustIfLate(
        sample.time_ns, frames_,
        absl::MakeSpan(vm_frames_).last(walker.vm_frames().size()));
  }
  return stack;
}

UserStack StackFinisher::Walked(const ThreadWalker& walker,
                                cairn_stop_reason stop, RuntimeStack earlier) {
  const std::vector<uint32_t>& later = walker.stack_pointers();
  stack_pointers_.assign(earlier.stack_pointers.begin(),
                         earlier.stack_pointers.end());
  const size_t kept = frames_.size() - later.size();
  stack_pointers_.resize(kept);
  stack_pointers_.insert(stack_pointers_.end(), later.begin(), later.end());
  earlier.stack_pointers = stack_pointers_;
  vm_frames_.clear();
  for (const cairn_vm_frame& frame : earlier.vm_frames) {
    if (frame.native_frame < kept) vm_frames_.push_back(frame);
  }
  vm_frames_.insert(vm_frames_.end(), walker.vm_frames().begin(),
                    walker.vm_frames().end());
  earlier.vm_frames = vm_frames_;
  return {frames_, static_cast<StopReason>(stop), earlier};
}

void StackFinisher::PlanCopies(const SampledTask& task,
                               std::vector<uint64_t> read,
                               std::optional<uint64_t> missed) {
  // Plans are learned again within a few samples, so all may go at once.
  if (planners_.size() >= CAIRN_COPY_PLANS) planners_.clear();
  CopyPlanner& planner = planners_[task.tid];
  // After a miss even without changes, since BPF may have evicted the plan.
  if (planner.Learn(task.address_space, std::move(read), missed) || missed) {
    tables_.SetCopyPlan(task.tid, planner.plan());
  }
}

void StackFinisher::Revise(const Process& process) {
  if (runtimes_ != nullptr) PublishVm(process.pid, runtimes_->Revise(process));
  const auto found = taught_.find(process.pid);
  if (found == taught_.end()) return;
  found->second.Revise(process.memory);
  if (found->second.has_changes()) Publish(process.pid, found->second);
}

void StackFinisher::Forget(uint32_t pid) {
  if (taught_.erase(pid) == 0) return;
  process_tables_.Remove(pid);
  tables_.SetVm(pid, nullptr);
}

void StackFinisher::Publish(uint32_t pid, TaughtProcess& taught) {
  process_tables_.Set(pid, taught.token(), taught.Publish());
  if (taught.ends_epoch()) taught.EndedEpoch(process_tables_.EndEpoch(pid));
}

}  // namespace cairn
