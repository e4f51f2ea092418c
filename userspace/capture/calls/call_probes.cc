#include "userspace/capture/calls/call_probes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <unistd.h>

#include <utility>

#include "cairn/scratch.h"
#include "userspace/base/errors.h"
#include "userspace/base/status_macros.h"
#include "userspace/capture/skeleton.h"

namespace cairn {

void CallProbes::Configure(cairn_bpf& object, const cairn_settings& settings,
                           const CallProbeOptions* options) {
  const auto& maps = object.maps;
  bpf_program__set_autoload(object.progs.cairn_call, options != nullptr);
  for (bpf_map* map : {maps.call_plans, maps.call_scratch, maps.call_slots,
                       maps.wake_up_rings}) {
    bpf_map__set_autocreate(map, options != nullptr);
  }
  if (options == nullptr) return;
  Uprobes::Prepare(object.progs.cairn_call);
  bpf_map__set_max_entries(maps.call_plans, options->sites.size());
  bpf_map__set_max_entries(maps.wake_up_rings, libbpf_num_possible_cpus());
  bpf_map__set_max_entries(maps.call_scratch, CAIRN_CALL_SLOTS);
  bpf_map__set_value_size(
      maps.call_scratch,
      cairn_scratch_size(settings.max_depth, CAIRN_CALL_PAYLOAD_ROOM));
}

absl::StatusOr<CallProbes> CallProbes::Attach(cairn_bpf& object,
                                              const CallProbeOptions& options) {
  std::vector<uint64_t> offsets;
  for (uint32_t index = 0; index < options.sites.size(); ++index) {
    const CallSite& site = options.sites[index];
    if (bpf_map_update_elem(bpf_map__fd(object.maps.call_plans), &index,
                            &site.plan, BPF_ANY) != 0) {
      return ErrnoError("cannot hand BPF the places of the arguments");
    }
    offsets.push_back(site.offset.value());
  }
  ASSIGN_OR_RETURN(
      Uprobes probes,
      Uprobes::Attach(object.progs.cairn_call, options.file->get(), offsets));
  return CallProbes(object, options.limit, std::move(probes));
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
