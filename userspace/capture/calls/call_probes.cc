#include "userspace/capture/calls/call_probes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <unistd.h>

#include <utility>

#include "userspace/base/errors.h"
#include "userspace/base/status_macros.h"
#include "userspace/capture/skeleton.h"

namespace cairn {

void CallProbes::Configure(cairn_bpf& object, const CallProbeOptions* options,
                           bool has_target_probes) {
  const auto& maps = object.maps;
  bpf_program__set_autoload(object.progs.cairn_call, options != nullptr);
  for (bpf_map* map : {maps.call_plans, maps.wake_up_rings}) {
    bpf_map__set_autocreate(map, options != nullptr);
  }
  if (options == nullptr) return;
  if (!has_target_probes) Uprobes::Prepare(object.progs.cairn_call);
  bpf_map__set_max_entries(maps.call_plans, options->sites.size());
  bpf_map__set_max_entries(maps.wake_up_rings, libbpf_num_possible_cpus());
}

absl::StatusOr<CallProbes> CallProbes::Attach(cairn_bpf& object,
                                              const CallProbeOptions& options,
                                              TargetProbes* target) {
  std::vector<ProbeSite> sites;
  for (uint32_t index = 0; index < options.sites.size(); ++index) {
    const CallSite& site = options.sites[index];
    if (bpf_map_update_elem(bpf_map__fd(object.maps.call_plans), &index,
                            &site.plan, BPF_ANY) != 0) {
      return ErrnoError("cannot hand BPF the places of the arguments");
    }
    sites.push_back({site.offset.value(), index});
  }
  const bpf_program* program = object.progs.cairn_call;
  const int site_map = bpf_map__fd(object.maps.probe_sites);
  std::optional<Uprobes> own;
  if (target != nullptr) {
    RETURN_IF_ERROR(target->Add(program, site_map, options.file->get(), sites));
  } else {
    ASSIGN_OR_RETURN(
        own, Uprobes::Attach(program, site_map, options.file->get(), sites));
  }
  return CallProbes(object, options.limit, std::move(own));
}

absl::StatusOr<WakeUpRing> CallProbes::AddWakeUpRing(int cpu) {
  const int size = getpagesize();
  UniqueFd fd(
      bpf_map_create(BPF_MAP_TYPE_RINGBUF, "wake_up", 0, 0, size, nullptr));
  const int ring_fd = fd.get();
  if (!fd.valid() ||
      bpf_map_update_elem(bpf_map__fd(object_->maps.wake_up_rings), &cpu,
                          &ring_fd, BPF_ANY) != 0) {
    return ErrnoError("cannot set up --float-args");
  }
  ASSIGN_OR_RETURN(SampleRing ring, SampleRing::Map(ring_fd, size));
  return WakeUpRing{std::move(fd), std::move(ring)};
}

void CallProbes::SetCallsLeft(int64_t count) {
  __atomic_store_n(&object_->bss->call_filter.calls_left, count,
                   __ATOMIC_SEQ_CST);
}

void CallProbes::Start() { SetCallsLeft(limit_); }

void CallProbes::Stop() {
  // Taking a probe out is slow, and nobody reads the ring meanwhile.
  SetCallsLeft(0);
  probes_.reset();
}

}  // namespace cairn
