#include "userspace/capture/calls/target_probes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <chrono>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cairn/probe_site.h"
#include "userspace/base/errors.h"
#include "userspace/base/file.h"
#include "userspace/base/proc_status.h"
#include "userspace/base/proc_view.h"
#include "userspace/base/status_macros.h"

namespace cairn {
namespace {

// To open an event on a task without memory has the kernel go over every
// process that maps the file, and hold up all forks meanwhile.
bool HasMemory(uint32_t tid) {
  return !absl::StartsWith(
      ReadFile(ProcView::System().PathOf(tid, "statm")).value_or("0 "), "0 ");
}

// Such an exec makes the kernel drop what the process has inherited.
bool HasChangedUser(uint32_t pid) {
  const ProcStatus status(ProcView::System(), pid);
  return std::ranges::any_of(std::array{"Uid", "Gid"}, [&](const char* key) {
    const std::vector<uint32_t> ids = status.Numbers(key);
    return ids.size() >= 2 && ids[0] != ids[1];
  });
}

// One thread's event traps them all, but a child inherits only from the thread
// that forks. So the others get one too, while descriptors are plentiful.
absl::Status OpenOnThreads(uint64_t id, uint32_t pid,
                           std::vector<UniqueFd>& events) {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  for (const uint32_t tid :
       NumberedEntries(ProcView::System().PathOf(pid, "task"))) {
    if (!HasMemory(tid)) continue;
    UniqueFd event = OpenUprobeEvent(id, tid);
    if (!event.valid() && errno == ESRCH) continue;
    if (!event.valid())
      return WithContext(UprobeError(), absl::StrCat("PID ", pid));
    events.push_back(std::move(event));
    if (std::cmp_greater(events.back().get(), descriptors.rlim_cur / 4)) break;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<TargetProbes>> TargetProbes::Open(
    WarningSink warn) {
  ASSIGN_OR_RETURN(auto events, UprobeEvents::Open());
  return std::unique_ptr<TargetProbes>(
      new TargetProbes(std::move(events), std::move(warn)));
}

TargetProbes::TargetProbes(std::unique_ptr<UprobeEvents> events,
                           WarningSink warn)
    : warn_(std::move(warn)),
      events_(std::move(events)),
      worker_([this](const std::stop_token& stop) { Work(stop); }) {}

absl::Status TargetProbes::Add(const bpf_program* program, int site_map,
                               int file, absl::Span<const ProbeSite> sites) {
  std::vector<ProbeSite> left(sites.begin(), sites.end());
  while (!left.empty()) {
    const uint32_t cookie = attachments_.size();
    std::bitset<CAIRN_PAGE_SIZE> is_taken;
    std::vector<uint64_t> offsets;
    for (const ProbeSite& site : std::exchange(left, {})) {
      if (is_taken[site.offset % CAIRN_PAGE_SIZE]) {
        left.push_back(site);
        continue;
      }
      is_taken.set(site.offset % CAIRN_PAGE_SIZE);
      offsets.push_back(site.offset);
      RETURN_IF_ERROR(RegisterSite(site_map, cookie, site));
    }
    RETURN_IF_ERROR(Attach(program, file, offsets, cookie));
  }
  return absl::OkStatus();
}

absl::Status TargetProbes::AddAtReturns(const bpf_program* program, int file,
                                        absl::Span<const uint64_t> offsets) {
  return offsets.empty() ? absl::OkStatus()
                         : Attach(program, file, offsets, CAIRN_RETURN_COOKIE);
}

// The program belongs to the definition, and so runs for every task's event.
absl::Status TargetProbes::Attach(const bpf_program* program, int file,
                                  absl::Span<const uint64_t> offsets,
                                  uint64_t cookie) {
  const std::lock_guard lock(events_mutex_);
  CoverQueued();
  CoverYoung();
  ASSIGN_OR_RETURN(
      UprobeEvents::Event event,
      events_->Define(file, offsets, cookie == CAIRN_RETURN_COOKIE));
  Attachment& added = attachments_.emplace_back(Attachment{event});
  absl::Status covered;
  for (auto& [pid, process] : processes_) {
    covered.Update(OpenOnThreads(added.event.id, pid, process.events));
  }
  bpf_link_create_opts options{.sz = sizeof(options)};
  options.perf_event.bpf_cookie = cookie;
  added.link.Reset(bpf_link_create(bpf_program__fd(program), added.event.holder,
                                   BPF_PERF_EVENT, &options));
  return added.link.valid() ? covered : UprobeError();
}

bool TargetProbes::Covers(uint32_t pid) {
  const std::lock_guard lock(queue_mutex_);
  return pids_.contains(pid);
}

void TargetProbes::Queue(uint32_t pid, Reason reason) {
  const std::lock_guard lock(queue_mutex_);
  if (reason != Reason::kIfSetUserId) pids_.insert(pid);
  queued_.emplace_back(pid, reason);
  has_queued_.notify_one();
}

void TargetProbes::Work(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kSweepInterval(250);
  auto next_sweep = std::chrono::steady_clock::now() + kSweepInterval;
  while (!stop.stop_requested()) {
    {
      std::unique_lock lock(queue_mutex_);
      has_queued_.wait_until(lock, stop, next_sweep,
                             [&] { return !queued_.empty(); });
    }
    const std::lock_guard lock(events_mutex_);
    CoverQueued();
    if (std::chrono::steady_clock::now() < next_sweep) continue;
    CoverYoung();
    Sweep();
    next_sweep = std::chrono::steady_clock::now() + kSweepInterval;
  }
}

void TargetProbes::CoverNow(uint32_t pid) {
  Covered& process = processes_[pid];
  process.sweeps_since_end = 0;
  absl::Status status;
  for (const Attachment& attachment : attachments_) {
    status.Update(OpenOnThreads(attachment.event.id, pid, process.events));
  }
  if (!status.ok()) warn_(std::string(status.message()));
}

void TargetProbes::CoverQueued() {
  std::unique_lock lock(queue_mutex_);
  const auto queued = std::exchange(queued_, {});
  lock.unlock();
  for (const auto& [pid, reason] : queued) {
    if (reason == Reason::kIfItLasts) {
      young_.push_back(pid);
    } else if (reason == Reason::kNow || HasChangedUser(pid)) {
      CoverNow(pid);
    }
  }
}

void TargetProbes::CoverYoung() {
  for (const uint32_t pid : std::exchange(young_, {})) CoverNow(pid);
}

// Closing an event closes the copies that children inherited, so those children
// get a second in which to be covered.
void TargetProbes::Sweep() {
  constexpr int kSweepsOfGrace = 4;
  absl::erase_if(processes_, [&](auto& entry) {
    auto& [pid, process] = entry;
    if (ProcView::System().HasTask(pid) ||
        ++process.sweeps_since_end <= kSweepsOfGrace)
      return false;
    const std::lock_guard lock(queue_mutex_);
    pids_.erase(pid);
    return true;
  });
}

}  // namespace cairn
