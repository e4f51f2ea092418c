#include "userspace/unwind/stack_finisher.h"

#include <utility>

#include "userspace/unwind/live_memory.h"
#include "userspace/unwind/native_walker.h"

namespace cairn {

StackFinisher::StackFinisher(ProcessTracker& processes, BinaryStore& binaries,
                             cairn_rule_cache& cache, TableWriter write_table,
                             size_t max_depth)
    : processes_(processes),
      rules_(binaries, cache),
      write_table_(std::move(write_table)),
      max_depth_(max_depth) {}

UserStack StackFinisher::Finish(Process& process, const SampleEvent& sample) {
  const cairn_sample_head& head = *sample.head;
  TaughtProcess& taught = TaughtOf(head);
  const bool is_paused = head.stop_reason == CAIRN_STOP_RULE_NOT_LOADED;
  // No rule was applied to the frame at which a walk paused.
  if (const std::optional<size_t> stale = taught.FirstStaleFrame(
          head.rule_epoch,
          sample.user_frames.first(sample.user_frames.size() - is_paused))) {
    return {sample.user_frames.first(*stale + 1), CAIRN_STOP_STALE_RULE};
  }
  if (!is_paused) return {sample.user_frames, head.stop_reason};

  if (rules_.is_exhausted()) {
    for (auto& [pid, other] : taught_) {
      other.TakeAllBack();
      Publish(pid, other);
    }
    rules_.Clear();
  }
  const UserStack stack = Resume(process, taught, sample);
  // Even without changes, since BPF may have evicted the table.
  Publish(head.pid, taught);
  return stack;
}

TaughtProcess& StackFinisher::TaughtOf(const cairn_sample_head& head) {
  TaughtProcess& taught =
      taught_.try_emplace(head.pid, head.address_space).first->second;
  if (taught.token() != head.address_space) {
    taught = TaughtProcess(head.address_space);
  }
  return taught;
}

cairn_rule StackFinisher::Teach(Process& process, TaughtProcess& taught,
                                uint32_t tid, uint64_t code) {
  const RuntimeAddress address(code);
  const Mapping* mapping = process.memory.Find(address);
  if (mapping == nullptr) return StopRule(CAIRN_STOP_UNMAPPED_ADDRESS);
  processes_.BinaryOf(process, tid, *mapping);
  if (!taught.Knows(address)) {
    taught.Add(*mapping, rules_.Describe(*mapping, tid));
  }
  return rules_.RuleAt(*mapping, address, tid);
}

UserStack StackFinisher::WalkSleeper(Process& process,
                                     const cairn_sample_head& head,
                                     const cairn_walk& walk) {
  TaughtProcess& taught = TaughtOf(head);
  cairn_rule rule{};
  const auto find_rule = [&](uint64_t code) {
    rule = Teach(process, taught, head.tid, code);
    return &rule;
  };
  const LiveMemory memory(head.tid);
  frames_.clear();
  const cairn_stop_reason stop =
      WalkStack(walk, {memory, memory, find_rule}, /*use_rules=*/true,
                max_depth_, frames_);
  if (taught.has_changes()) Publish(head.pid, taught);
  return {frames_, static_cast<StopReason>(stop)};
}

UserStack StackFinisher::Resume(Process& process, TaughtProcess& taught,
                                const SampleEvent& sample) {
  const uint32_t tid = sample.head->tid;
  cairn_rule rule{};
  const auto find_rule = [&](uint64_t code) {
    rule = Teach(process, taught, tid, code);
    return &rule;
  };
  if (sample.stack_copy == nullptr) {
    const cairn_rule* last =
        find_rule(cairn_frame_code(sample.user_frames.back()));
    return {sample.user_frames, last->kind == CAIRN_RULE_STOP
                                    ? last->stop_reason
                                    : sample.head->stop_reason};
  }

  const StackCopy& copy = *sample.stack_copy;
  frames_.assign(sample.user_frames.begin(), sample.user_frames.end() - 1);
  const auto read_word = [&](uint64_t address, uint64_t* word) {
    return copy.ReadWord(address, word);
  };
  // Only code without unwind information is read, and it is not in the copy.
  // Its file outlasts the process.
  const LiveMemory live(tid);
  const auto read_code = [&](uint64_t code, uint64_t* bytes) {
    if (live(code, bytes)) return true;
    const RuntimeAddress address(code);
    const Mapping* mapping = process.memory.Find(address);
    if (mapping == nullptr) return false;
    processes_.BinaryOf(process, tid, *mapping);
    return rules_.ReadCode(*mapping, address, tid, bytes);
  };
  const cairn_stop_reason stop =
      WalkStack(copy.walk, {read_word, read_code, find_rule},
                /*use_rules=*/true, max_depth_, frames_);
  return {frames_, static_cast<StopReason>(stop == CAIRN_STOP_UNREADABLE_STACK
                                               ? CAIRN_STOP_COPY_TOO_SHORT
                                               : stop)};
}

void StackFinisher::Revise(const Process& process) {
  const auto found = taught_.find(process.pid);
  if (found == taught_.end()) return;
  found->second.Revise(process.memory);
  if (found->second.has_changes()) Publish(process.pid, found->second);
}

void StackFinisher::Forget(uint32_t pid) {
  if (taught_.erase(pid) != 0) write_table_(pid, nullptr);
}

void StackFinisher::Publish(uint32_t pid, TaughtProcess& taught) {
  const cairn_process_table table = taught.Publish();
  write_table_(pid, &table);
  if (taught.ends_epoch()) taught.EndedEpoch(rules_.EndEpoch());
}

}  // namespace cairn
