#include "userspace/capture/timer_cover.h"

#include <bpf/libbpf.h>

#include <algorithm>

#include "userspace/base/errors.h"
#include "userspace/capture/skeleton.h"

namespace cairn {

std::optional<CpuSet> TimerCover::Choose(const CaptureOptions& options,
                                         const CpuSet& online) {
  // A command has yet to choose its CPUs.
  const Target& target = options.target;
  if (!options.sampling || options.cpus || target.pids.empty() ||
      target.pids[0] == target.launched_pid) {
    return std::nullopt;
  }
  CpuSet allowed = AllowedCpus(target.pids);
  if (allowed.empty() || std::ranges::includes(allowed, online)) {
    return std::nullopt;
  }
  return allowed;
}

absl::StatusOr<TimerCover> TimerCover::Attach(cairn_bpf& object, CpuSet cpus,
                                              const Target& target) {
  cairn_timer_cover& shared = object.bss->timer_cover;
  for (const int cpu : cpus) shared.has_timer[cpu / 64] |= 1ULL << cpu % 64;
  auto& links = object.links;
  links.cairn_place_moved = bpf_program__attach(object.progs.cairn_place_moved);
  links.cairn_place_new = bpf_program__attach(object.progs.cairn_place_new);
  if (links.cairn_place_moved == nullptr || links.cairn_place_new == nullptr) {
    return ErrnoError("cannot attach to the scheduler's tracepoints");
  }
  // A thread may have moved before the hooks were there.
  if (!std::ranges::includes(cpus, AllowedCpus(target.pids)))
    shared.was_left = 1;
  return TimerCover(object, std::move(cpus));
}

bool TimerCover::WasLeft() const {
  return __atomic_load_n(&object_->bss->timer_cover.was_left,
                         __ATOMIC_RELAXED) != 0;
}

void TimerCover::Detach() {
  bpf_link__destroy(std::exchange(object_->links.cairn_place_moved, nullptr));
  bpf_link__destroy(std::exchange(object_->links.cairn_place_new, nullptr));
}

}  // namespace cairn
