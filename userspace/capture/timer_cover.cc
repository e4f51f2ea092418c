#include "userspace/capture/timer_cover.h"

#include <bpf/libbpf.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>

#include "userspace/base/errors.h"
#include "userspace/base/proc_status.h"
#include "userspace/capture/skeleton.h"

namespace cairn {

std::optional<CpuSet> TimerCover::Choose(const CaptureOptions& options,
                                         const CpuSet& online) {
  // A command has yet to choose its CPUs.
  const Target& target = options.target;
  if (!options.samples_each_cpu() || options.cpus || target.pids.empty() ||
      target.pids[0] == target.launched_pid) {
    return std::nullopt;
  }
  CpuSet allowed = AllowedCpus(PresentPids(target));
  if (allowed.empty() || std::ranges::includes(allowed, online)) {
    return std::nullopt;
  }
  return allowed;
}

absl::StatusOr<std::unique_ptr<TimerCover>> TimerCover::Watch(
    cairn_bpf& object, const CpuSet& cpus, const Sampling& sampling,
    absl::FunctionRef<bool(uint32_t pid)> is_target,
    std::vector<UniqueFd> spare_timers) {
  for (const int cpu : cpus) {
    object.bss->timer_cover.has_timer[cpu / 64] |= 1ULL << cpu % 64;
  }
  using Link = std::unique_ptr<bpf_link, decltype(&bpf_link__destroy)>;
  std::vector<Link> hooks;
  for (bpf_program* program :
       {object.progs.cairn_place_moved, object.progs.cairn_place_new}) {
    if (hooks.emplace_back(bpf_program__attach(program), bpf_link__destroy) ==
        nullptr) {
      return ErrnoError("cannot attach to the scheduler's tracepoints");
    }
  }
  std::unique_ptr<TimerCover> cover(new TimerCover);
  cover->stop_.Reset(eventfd(0, EFD_CLOEXEC));
  if (!cover->stop_.valid()) return ErrnoError("eventfd");
  // A thread may have moved before the hooks were there, also a new child's.
  std::vector<uint32_t> pids = NumberedEntries("/proc");
  std::erase_if(pids, [&](uint32_t pid) { return !is_target(pid); });
  const bool is_left = !std::ranges::includes(cpus, AllowedCpus(pids));
  cover->watcher_ =
      std::thread([is_left, sampling, hooks = std::move(hooks),
                   timers = std::move(spare_timers), stop = cover->stop_.get(),
                   alarm = bpf_map__fd(object.maps.timer_alarm)] {
        pollfd awaited[] = {{stop, POLLIN}, {alarm, POLLIN}};
        while (!is_left && poll(awaited, std::size(awaited), -1) < 0) {
        }
        if (awaited[0].revents != 0) return;
        std::vector<const UniqueFd*> events;
        events.reserve(timers.size());
        for (const UniqueFd& timer : timers) events.push_back(&timer);
        EnableOutOfStep(sampling, events);
      });
  return cover;
}

TimerCover::~TimerCover() {
  if (!watcher_.joinable()) return;
  eventfd_write(stop_.get(), 1);
  watcher_.join();
}

}  // namespace cairn
