#include "userspace/process/process_tracker.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/match.h"
#include "userspace/base/clock.h"
#include "userspace/process/copied_code.h"
#include "userspace/process/proc_maps.h"

namespace cairn {
namespace {

using Kind = TaskEvent::Kind;

// A process may still be copying when we first look. The pauses between our
// looks double, from a millisecond to a second.
constexpr int kCopySearches = 11;

// A runtime maps this file only to tell profilers where it is.
bool IsJitDump(absl::string_view path) {
  return absl::StartsWith(path.substr(path.rfind('/') + 1), "jit-") &&
         absl::EndsWith(path, ".dump");
}

}  // namespace

ProcessTracker::ProcessTracker(BinaryStore& binaries, Hooks hooks)
    : binaries_(binaries), host_(binaries.host()), hooks_(std::move(hooks)) {}

// The youngest are the likeliest to end before their first sample is read.
std::vector<Process*> ProcessTracker::Adopt(std::vector<uint32_t> pids,
                                            size_t most_mappings) {
  std::ranges::sort(pids, std::greater());
  std::vector<Process*> read;
  size_t mappings = 0;
  for (const uint32_t pid : pids) {
    read.push_back(&Snapshot(pid));
    mappings += read.back()->memory.by_end().size();
    if (mappings > most_mappings) break;
  }
  return read;
}

// /proc shows the present, which is ahead of the replay. What the events in
// between changed is left out: they will bring it back in its own time.
Process& ProcessTracker::Snapshot(uint32_t pid) {
  const ProcSnapshot snapshot = TakeProcSnapshot(host_.proc, pid);
  Process& process = Restart(pid, !snapshot.mappings.empty());
  for (const MappingReport& report : snapshot.mappings) {
    Mapping mapping = MappingOf(report, host_.clock.Now(), host_.clock);
    OpenEarly(process, snapshot.tid, mapping, JitModules::Seen::kInProc);
    if (MayHoldCopiedCode(mapping)) process.copy_searches_left = 1;
    process.memory.Add(std::move(mapping));
  }
  if (!process.is_known || snapshot.tid != pid) ending_.try_emplace(pid, 0);
  Refill();
  for (const TaskEvent* later : pending_.ChangesTo(pid)) {
    if (later->kind == Kind::kMapping) {
      process.memory.Remove(later->mapping.start, later->mapping.end);
    } else {
      Restart(pid, false);
    }
  }
  process.was_snapshotted = true;
  hooks_.on_replace(process);
  return process;
}

void ProcessTracker::Refill() {
  drained_until_ns_ = host_.clock.Now();
  std::vector<TaskEvent> events;
  hooks_.drain(events);
  for (TaskEvent& event : events) pending_.Add(std::move(event));
}

void ProcessTracker::AdvanceTo(int64_t time_ns) {
  if (time_ns > drained_until_ns_) Refill();
  replayed_until_ns_ = std::max(replayed_until_ns_, time_ns);
  while (const std::optional<TaskEvent> event = pending_.PopUntil(time_ns)) {
    Apply(*event);
  }
}

Process* ProcessTracker::At(const SampledTask& task, int64_t time_ns) {
  AdvanceTo(time_ns);
  Process& process = processes_[task.pid];
  // A token that changed without an event means that we missed one.
  bool is_outdated = process.address_space_token.value_or(task.address_space) !=
                         task.address_space ||
                     (!process.is_known && !process.was_snapshotted);
  // Any process may have had a lost event, except one whose stamp shows that
  // it has had none at all.
  const bool is_during_loss = time_ns <= lost_until_ns_;
  if (is_during_loss || IsInDoubt(process)) {
    is_outdated |= !process.is_known || task.mapping_stamp == 0 ||
                   task.mapping_stamp != process.mapping_stamp;
    if (is_during_loss && is_outdated) return nullptr;
    if (!is_during_loss) process.losses_passed = losses_;
  }
  if (is_outdated) Snapshot(task.pid);
  process.mapping_stamp = task.mapping_stamp;
  process.stamped_ns = time_ns;
  process.address_space_token = task.address_space;
  if (process.newest_code) NoticeMovedCode(process, task.tid);
  if (process.copy_searches_left > 0 &&
      time_ns >= process.next_copy_search_ns) {
    SearchForCopiedCode(process);
  }
  return &process;
}

// The kernel reports neither munmap nor mremap. If new code is no longer where
// it was made, it may now lie at the addresses of an unloaded library.
void ProcessTracker::NoticeMovedCode(Process& process, uint32_t tid) {
  char byte = 0;
  const uint64_t address = process.newest_code->value();
  process.newest_code.reset();
  if (process.copy_searches_left == 0 &&
      host_.proc.ReadMemory(tid, address, &byte, 1) == 0) {
    process.copy_searches_left = 1;
  }
}

void ProcessTracker::SearchForCopiedCode(Process& process) {
  const int done = kCopySearches - --process.copy_searches_left;
  process.next_copy_search_ns =
      host_.clock.Now() + (kNanosPerMilli << (done - 1));
  std::vector<Mapping> changes =
      FindCopiedCode(process.pid, process.memory, binaries_);
  if (changes.empty()) return;
  // As in Snapshot, /proc is ahead of the replay.
  Refill();
  for (const TaskEvent* event : pending_.ChangesTo(process.pid)) {
    if (event->kind != Kind::kMapping) return;
    const MappingReport& later = event->mapping;
    const auto overlaps = [&](const Mapping& change) {
      return change.start < later.end && later.start < change.end;
    };
    if (std::erase_if(changes, overlaps) > 0) {
      process.copy_searches_left = std::max(process.copy_searches_left, 1);
      process.next_copy_search_ns = event->time_ns;
    }
  }
  for (Mapping& change : changes) process.memory.Add(std::move(change));
  process.version = ++last_version_;
  hooks_.on_replace(process);
}

void ProcessTracker::ExpectCodeAt(Process& process, RuntimeAddress address) {
  if (replayed_until_ns_ < process.next_rescan_ns ||
      replayed_until_ns_ <= lost_until_ns_ ||
      process.memory.Find(address) != nullptr)
    return;
  // A snapshot that lacks it too, as of a process that is gone, would only
  // harm.
  if (std::ranges::any_of(TakeProcSnapshot(host_.proc, process.pid).mappings,
                          [&](const MappingReport& mapping) {
                            return address >= mapping.start &&
                                   address < mapping.end;
                          })) {
    // /proc may no longer show whom it was forked from.
    std::shared_ptr<Binary> jit = process.jit;
    std::shared_ptr<const JitFork> jit_fork = process.jit_fork;
    Snapshot(process.pid);
    if (process.is_known && jit != nullptr) process.jit = std::move(jit);
    if (process.is_known) process.jit_fork = std::move(jit_fork);
    if (process.copy_searches_left > 0) SearchForCopiedCode(process);
  }
  process.next_rescan_ns = replayed_until_ns_ + kNanosPerSecond;
}

void ProcessTracker::Apply(const TaskEvent& event) {
  if (event.kind == Kind::kLoss) {
    ++losses_;
    lost_until_ns_ = std::max(lost_until_ns_, event.until_ns);
    // That of a CPU which has come online is learned after samples of its time.
    for (auto& [pid, process] : processes_) {
      if (process.stamped_ns >= event.time_ns) process.mapping_stamp = 0;
    }
  }
  if (event.time_ns <= lost_until_ns_ && event.kind != Kind::kLeaderExit)
    return;
  if (event.kind == Kind::kFork) return ApplyFork(event);
  if (event.kind == Kind::kExec) {
    ending_.erase(event.pid);
    Restart(event.pid, true).start_ns = event.time_ns;
    return;
  }
  const auto found = processes_.find(event.pid);
  if (found == processes_.end()) return;
  Process& process = found->second;
  if (event.kind == Kind::kLeaderExit) {
    ending_.try_emplace(event.pid, 0);
  } else {
    ApplyMapping(process, event);
  }
}

void ProcessTracker::ApplyMapping(Process& process, const TaskEvent& event) {
  process.version = ++last_version_;
  Mapping mapping = MappingOf(event.mapping, event.time_ns, host_.clock);
  OpenEarly(process, event.tid, mapping, JitModules::Seen::kAsMapped);
  const bool may_be_copy = MayHoldCopiedCode(mapping);
  const bool covers_a_file =
      may_be_copy &&
      std::ranges::any_of(process.memory.Within(mapping.start, mapping.end),
                          HoldsFileCode);
  if (may_be_copy && !covers_a_file) process.newest_code = mapping.start;
  if (process.memory.Add(std::move(mapping))) hooks_.on_replace(process);

  if (covers_a_file) process.copy_searches_left = kCopySearches;
  // Changing its protection is the last step of making a copy.
  if (may_be_copy && process.copy_searches_left > 1) {
    SearchForCopiedCode(process);
  }
}

void ProcessTracker::ApplyFork(const TaskEvent& event) {
  const auto parent = processes_.find(event.parent_pid);
  Process* known = parent == processes_.end() ? nullptr : &parent->second;
  // The child may be gone before its first sample is read.
  if ((known == nullptr || IsInDoubt(*known)) && event.parent_pid != 0 &&
      hooks_.is_target(event.parent_pid)) {
    known = &Snapshot(event.parent_pid);
  }
  if (known != nullptr && (!known->is_known || IsInDoubt(*known))) {
    known = nullptr;
  }
  ending_.erase(event.pid);
  Process& child = Restart(event.pid, known != nullptr);
  if (known == nullptr) return;
  child.start_ns = event.time_ns;
  child.memory = known->memory;
  child.copy_searches_left = known->copy_searches_left;
  if (known->jit != nullptr || known->jit_fork != nullptr) {
    child.jit_fork = binaries_.jit().NoteFork(*JitOf(*known, known->pid),
                                              child.pid, event.time_ns);
  }
}

Process& ProcessTracker::Restart(uint32_t pid, bool is_known) {
  Process& process = processes_[pid];
  process = {.pid = pid,
             .is_known = is_known,
             .losses_passed = losses_,
             .version = ++last_version_};
  return process;
}

void ProcessTracker::OpenEarly(Process& process, uint32_t tid,
                               const Mapping& mapping, JitModules::Seen seen) {
  if (!hooks_.is_target(process.pid)) return;
  if (mapping.file != nullptr && IsJitDump(mapping.file->path)) {
    binaries_.jit().AddDump(*JitOf(process, tid), *mapping.file, tid, seen);
  } else {
    BinaryOf(process, tid, mapping);
  }
}

const std::shared_ptr<Binary>& ProcessTracker::BinaryOf(
    Process& process, uint32_t tid, const Mapping& mapping) {
  if (mapping.file == nullptr) return JitOf(process, tid);
  if (mapping.file->binary == nullptr) binaries_.Resolve(*mapping.file, tid);
  return mapping.file->binary->module.kind == ModuleKind::kJit
             ? JitOf(process, tid)
             : mapping.file->binary;
}

const std::shared_ptr<Binary>& ProcessTracker::JitOf(Process& process,
                                                     uint32_t tid) {
  if (process.jit == nullptr) {
    process.jit = binaries_.jit().Make(process.pid, tid, process.start_ns,
                                       process.jit_fork);
  }
  return process.jit;
}

void ProcessTracker::Reap() {
  // An exit may have been among lost events, so then each is asked in turn.
  constexpr uint32_t kReapsPerRound = 16;
  ++reaps_;
  for (const auto& [pid, process] : processes_) {
    if (losses_ == 0) break;
    if ((pid + reaps_) % kReapsPerRound == 0 && !host_.proc.HasTask(pid)) {
      ending_.try_emplace(pid, 0);
    }
  }
  absl::erase_if(ending_, [&](auto& entry) {
    auto& [pid, gone_ns] = entry;
    if (gone_ns == 0 && !host_.proc.HasTask(pid)) {
      gone_ns = host_.clock.Now();
    }
    if (gone_ns == 0 || gone_ns > replayed_until_ns_) return false;
    processes_.erase(pid);
    hooks_.on_gone(pid);
    return true;
  });
}

}  // namespace cairn
