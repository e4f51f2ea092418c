#include "userspace/capture/calls/target_probes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include <bitset>
#include <utility>

#include "absl/strings/str_cat.h"
#include "cairn/probe_site.h"
#include "userspace/base/errors.h"
#include "userspace/base/proc_status.h"
#include "userspace/base/proc_view.h"
#include "userspace/base/status_macros.h"

namespace cairn {
namespace {

// One thread's would trap them all, but a child inherits only from the thread
// that forks.
absl::Status OpenOnThreads(uint64_t id, uint32_t pid,
                           std::vector<UniqueFd>& events) {
  for (const uint32_t tid :
       NumberedEntries(ProcView::System().PathOf(pid, "task"))) {
    UniqueFd event = OpenUprobeEvent(id, tid);
    if (event.valid()) {
      events.push_back(std::move(event));
    } else if (errno != ESRCH) {
      return WithContext(UprobeError(), absl::StrCat("PID ", pid));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<TargetProbes>> TargetProbes::Open() {
  ASSIGN_OR_RETURN(auto events, UprobeEvents::Open());
  return std::unique_ptr<TargetProbes>(new TargetProbes(std::move(events)));
}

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
  ASSIGN_OR_RETURN(
      UprobeEvents::Event event,
      events_->Define(file, offsets, cookie == CAIRN_RETURN_COOKIE));
  Attachment& added = attachments_.emplace_back(Attachment{std::move(event)});
  absl::Status covered;
  for (auto& [pid, process] : processes_) {
    covered.Update(OpenOnThreads(added.event.id, pid, process.events));
  }
  bpf_link_create_opts options{.sz = sizeof(options)};
  options.perf_event.bpf_cookie = cookie;
  added.link.Reset(bpf_link_create(bpf_program__fd(program),
                                   added.event.holder.get(), BPF_PERF_EVENT,
                                   &options));
  return added.link.valid() ? covered : UprobeError();
}

absl::Status TargetProbes::Cover(uint32_t pid) {
  Covered& process = processes_[pid];
  process.has_ended = false;
  for (const Attachment& attachment : attachments_) {
    RETURN_IF_ERROR(OpenOnThreads(attachment.event.id, pid, process.events));
  }
  return absl::OkStatus();
}

// Closing an event closes the copies that children inherited. By the second
// sweep, those children have events of their own.
void TargetProbes::Sweep() {
  absl::erase_if(processes_, [](auto& entry) {
    auto& [pid, process] = entry;
    return std::exchange(process.has_ended, !ProcView::System().HasTask(pid));
  });
}

}  // namespace cairn
