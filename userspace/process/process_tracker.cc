#include "userspace/process/process_tracker.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "userspace/base/clock.h"
#include "userspace/process/proc_maps.h"

namespace cairn {
namespace {

using Kind = TaskEvent::Kind;

bool IsAnonymous(absl::string_view path) {
  return path.empty() || path == "//anon" || path == "/dev/zero" ||
         path == "/anon_hugepage" || path == "[heap]" || path == "[stack]" ||
         absl::StartsWith(path, "[anon") || absl::StartsWith(path, "/SYSV");
}

// A runtime maps this file only to tell profilers where it is.
bool IsJitDump(absl::string_view path) {
  return absl::StartsWith(path.substr(path.rfind('/') + 1), "jit-") &&
         absl::EndsWith(path, ".dump");
}

}  // namespace

ProcessTracker::ProcessTracker(BinaryStore& binaries, Hooks hooks)
    : binaries_(binaries), hooks_(std::move(hooks)) {}

// /proc shows the present, which is ahead of the replay. What the events in
// between changed is left out: they will bring it back in its own time.
void ProcessTracker::Snapshot(absl::Span<const uint32_t> pids) {
  absl::flat_hash_set<uint32_t> taken;
  for (const uint32_t pid : pids) {
    const ProcSnapshot snapshot = TakeProcSnapshot(pid);
    Process& process = Restart(pid, !snapshot.mappings.empty());
    process.was_snapshotted = true;
    if (!process.is_known) ending_.try_emplace(pid, 0);
    for (const MappingReport& report : snapshot.mappings) {
      AddMapping(process, snapshot.tid, report, MonotonicNanos());
    }
    if (snapshot.tid != pid) ending_.try_emplace(pid, 0);
    taken.insert(pid);
  }
  Refill();
  for (const auto& [time_ns, event] : pending_) {
    if (event.kind == Kind::kLoss) {
      for (const uint32_t pid : taken)
        Restart(pid, false).was_snapshotted = true;
      break;
    }
    if (!taken.contains(event.pid)) continue;
    if (event.kind == Kind::kMapping) {
      processes_[event.pid].memory.Remove(event.mapping.start,
                                          event.mapping.end);
    } else if (event.kind != Kind::kLeaderExit) {
      Restart(event.pid, false).was_snapshotted = true;
    }
  }
  for (const uint32_t pid : taken) hooks_.on_replace(processes_[pid]);
}

void ProcessTracker::Refill() {
  drained_until_ns_ = MonotonicNanos();
  std::vector<TaskEvent> events;
  hooks_.drain(events);
  for (TaskEvent& event : events) {
    const int64_t time_ns = event.time_ns;
    pending_.emplace_hint(pending_.end(), time_ns, std::move(event));
  }
}

void ProcessTracker::AdvanceTo(int64_t time_ns) {
  if (time_ns > drained_until_ns_) Refill();
  replayed_until_ns_ = std::max(replayed_until_ns_, time_ns);
  while (!pending_.empty() && pending_.begin()->first <= time_ns) {
    Apply(pending_.begin()->second);
    pending_.erase(pending_.begin());
  }
}

Process* ProcessTracker::At(const cairn_sample_head& sample) {
  const auto time_ns = static_cast<int64_t>(sample.time_ns);
  AdvanceTo(time_ns);
  if (time_ns <= lost_until_ns_) return nullptr;
  Process& process = processes_[sample.pid];
  // A token that changed without an event means that we missed one.
  if (process.address_space_token.value_or(sample.address_space) !=
          sample.address_space ||
      (!process.is_known && !process.was_snapshotted)) {
    Snapshot({sample.pid});
  }
  process.address_space_token = sample.address_space;
  return &process;
}

void ProcessTracker::ExpectCodeAt(Process& process, RuntimeAddress address) {
  if (replayed_until_ns_ < process.next_rescan_ns ||
      process.memory.Find(address) != nullptr)
    return;
  // A snapshot that lacks it too, as of a process that is gone, would only
  // harm.
  if (std::ranges::any_of(TakeProcSnapshot(process.pid).mappings,
                          [&](const MappingReport& mapping) {
                            return address >= mapping.start &&
                                   address < mapping.end;
                          })) {
    Snapshot({process.pid});
  }
  process.next_rescan_ns = replayed_until_ns_ + kNanosPerSecond;
}

void ProcessTracker::Apply(const TaskEvent& event) {
  if (event.kind == Kind::kLoss) return ApplyLoss(event);
  if (event.time_ns <= lost_until_ns_) return;
  if (event.kind == Kind::kFork) return ApplyFork(event);
  if (event.kind == Kind::kExec) {
    ending_.erase(event.pid);
    Restart(event.pid, true);
    return;
  }
  const auto found = processes_.find(event.pid);
  if (found == processes_.end()) return;
  Process& process = found->second;
  if (event.kind == Kind::kLeaderExit) {
    ending_.try_emplace(event.pid, 0);
  } else if (AddMapping(process, event.tid, event.mapping, event.time_ns)) {
    hooks_.on_replace(process);
  }
}

void ProcessTracker::ApplyFork(const TaskEvent& event) {
  const auto parent = processes_.find(event.parent_pid);
  const Process* known = parent != processes_.end() && parent->second.is_known
                             ? &parent->second
                             : nullptr;
  ending_.erase(event.pid);
  Process& child = Restart(event.pid, known != nullptr);
  if (known != nullptr) child.memory = known->memory;
}

// Any process may have called exec or replaced a library unseen. Each is read
// from /proc again at its first sample after the loss.
void ProcessTracker::ApplyLoss(const TaskEvent& event) {
  ++losses_;
  lost_until_ns_ = std::max(lost_until_ns_, event.until_ns);
  for (const auto& [pid, process] : processes_) {
    Restart(pid, false);
    ending_.try_emplace(pid, 0);
  }
}

Process& ProcessTracker::Restart(uint32_t pid, bool is_known) {
  Process& process = processes_[pid];
  process = {.pid = pid, .is_known = is_known, .version = ++last_version_};
  return process;
}

bool ProcessTracker::AddMapping(Process& process, uint32_t tid,
                                const MappingReport& report, int64_t time_ns) {
  process.version = ++last_version_;
  Mapping mapping{report.start, report.end, report.offset};
  const absl::string_view path = absl::StripSuffix(report.path, " (deleted)");
  if (!IsAnonymous(path)) {
    mapping.file = std::make_shared<MappedFile>(MappedFile{
        std::string(path), report.inode, report.build_id, report.start,
        report.end, UnixNanos() - MonotonicNanos() + time_ns});
  }
  if (hooks_.is_target(process.pid)) {
    if (IsJitDump(path)) {
      binaries_.AddJitDump(*JitOf(process, tid), *mapping.file, tid);
    } else {
      BinaryOf(process, tid, mapping);
    }
  }
  return process.memory.Add(std::move(mapping));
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
  if (process.jit == nullptr) process.jit = binaries_.MakeJit(process.pid, tid);
  return process.jit;
}

void ProcessTracker::Reap() {
  absl::erase_if(ending_, [&](auto& entry) {
    auto& [pid, gone_ns] = entry;
    if (gone_ns == 0 && kill(pid, 0) != 0 && errno == ESRCH) {
      gone_ns = MonotonicNanos();
    }
    if (gone_ns == 0 || gone_ns > replayed_until_ns_) return false;
    processes_.erase(pid);
    hooks_.on_gone(pid);
    return true;
  });
}

}  // namespace cairn
