#include "userspace/capture/bpf_programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <future>

#include "cairn/probe_site.h"
#include "cairn/scratch.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/unique_fd.h"
#include "userspace/capture/calls/heap_probes.h"
#include "userspace/capture/libbpf_log.h"
#include "userspace/capture/skeleton.h"
#include "userspace/capture/wait_watcher.h"

// After the types of its variables.
#include "cairn_basic_bpf.skel.h"

namespace cairn {
namespace {

// The two objects have the same maps, programs and variables, so one skeleton
// serves both.
using FullVariables = cairn_bpf::cairn_bpf__bss;
using BasicVariables = cairn_basic_bpf::cairn_basic_bpf__bss;
static_assert(sizeof(FullVariables) == sizeof(BasicVariables) &&
              offsetof(FullVariables, runtime_tables) ==
                  offsetof(BasicVariables, runtime_tables) &&
              offsetof(FullVariables, timer_cover) ==
                  offsetof(BasicVariables, timer_cover) &&
              offsetof(FullVariables, tracepoint_filter) ==
                  offsetof(BasicVariables, tracepoint_filter));

// As cairn_bpf__open, which has no choice of bytes.
cairn_bpf* OpenObject(bool is_basic) {
  auto* object = static_cast<cairn_bpf*>(calloc(1, sizeof(cairn_bpf)));
  if (object != nullptr && cairn_bpf__create_skeleton(object) == 0) {
    bpf_object_skeleton& skeleton = *object->skeleton;
    if (is_basic) skeleton.data = cairn_basic_bpf::elf_bytes(&skeleton.data_sz);
    if (bpf_object__open_skeleton(&skeleton, nullptr) == 0) return object;
  }
  cairn_bpf__destroy(object);
  return nullptr;
}

}  // namespace

void SizeScratch(bpf_map* scratch, const cairn_settings& settings,
                 uint32_t max_payload) {
  bpf_map__set_max_entries(scratch, libbpf_num_possible_cpus());
  bpf_map__set_value_size(scratch,
                          cairn_scratch_size(settings.max_depth, max_payload));
}

absl::StatusOr<std::unique_ptr<BpfPrograms>> BpfPrograms::Load(
    const cairn_settings& settings, ProgramChoice choice,
    size_t mapping_pool_size) {
  SetUpLibbpfLog();
  cairn_bpf* object = OpenObject(choice.is_basic);
  if (object == nullptr) return ErrnoError("cannot open the BPF programs");
  std::unique_ptr<BpfPrograms> programs(new BpfPrograms(object));
  programs->mapping_pool_size_ = mapping_pool_size;
  RETURN_IF_ERROR(programs->Configure(settings, choice));
  RETURN_IF_ERROR(programs->MapTables(settings));
  return programs;
}

BpfPrograms::~BpfPrograms() { cairn_bpf__destroy(object_); }

absl::Status BpfPrograms::Configure(const cairn_settings& settings,
                                    ProgramChoice choice) {
  object_->rodata->settings = settings;
  const auto& maps = object_->maps;
  const auto& programs = object_->progs;
  bpf_map__set_max_entries(maps.ring, settings.ring_size);
  if (settings.has_many_rings) {
    bpf_map__set_max_entries(maps.other_rings, libbpf_num_possible_cpus());
  }
  if (settings.use_unwind_rules) {
    bpf_map__set_max_entries(maps.mapping_pool, mapping_pool_size_);
  } else {
    bpf_map__set_max_entries(maps.copy_plans, 1);
    bpf_map__set_max_entries(maps.vms, 1);
  }
  bpf_program__set_autoload(programs.cairn_follow_fork,
                            settings.only_followed_pids != 0);
  bpf_program__set_autoload(programs.cairn_sample, choice.sample);
  bpf_program__set_autoload(programs.cairn_place_moved, choice.timer_cover);
  bpf_program__set_autoload(programs.cairn_place_new, choice.timer_cover);
  bpf_map__set_autocreate(maps.timer_alarm, choice.timer_cover);
  bpf_program__set_autoload(programs.cairn_tracepoint, choice.tracepoint);
  bpf_map__set_autocreate(maps.tracepoint_hits, choice.tracepoint);
  if (choice.sample || choice.tracepoint) {
    SizeScratch(maps.sample_scratch, settings, 0);
  }
  for (bpf_map* map : {maps.probe_sites, maps.call_scratch, maps.call_slots}) {
    bpf_map__set_autocreate(map, choice.has_uprobes());
  }
  SizeScratch(maps.call_scratch, settings, CAIRN_CALL_PAYLOAD_ROOM);
  bpf_map__set_max_entries(maps.call_scratch, CAIRN_CALL_SLOTS);
  CallProbes::Configure(*object_, choice.calls, choice.has_target_probes);
  HeapProbes::Configure(*object_, choice.heap);
  WaitWatcher::Configure(*object_, settings, choice.waits);

  if (const int error = cairn_bpf__load(object_); error != 0) {
    // That is libbpf's error for any failure to parse the kernel's types.
    if (error == -ESRCH) {
      return absl::ResourceExhaustedError(
          "cannot read the kernel's BTF; memory may be short");
    }
    return ErrnoError(
        "the kernel refused the BPF programs (CAIRN_BPF_LOG=1 shows its log)",
        -error);
  }
  if (settings.only_followed_pids) {
    object_->links.cairn_follow_fork =
        bpf_program__attach(programs.cairn_follow_fork);
    if (object_->links.cairn_follow_fork == nullptr) {
      return ErrnoError("cannot attach to the sched_process_fork tracepoint");
    }
  }
  return absl::OkStatus();
}

absl::Status BpfPrograms::MapTables(const cairn_settings& settings) {
  constexpr int kReadWrite = PROT_READ | PROT_WRITE;
  if (settings.only_followed_pids) {
    ASSIGN_OR_RETURN(
        followed_pids_,
        MapShared<uint64_t>(bpf_map__fd(object_->maps.followed_pids), 0,
                            CAIRN_PID_WORDS * sizeof(uint64_t), kReadWrite,
                            "the set of processes"));
  }
  if (settings.use_unwind_rules) {
    ASSIGN_OR_RETURN(rule_cache_, MapShared<cairn_rule_cache>(
                                      bpf_map__fd(object_->maps.rule_cache), 0,
                                      sizeof(cairn_rule_cache), kReadWrite,
                                      "the unwind rules"));
    ASSIGN_OR_RETURN(
        mapping_pool_,
        MapShared<cairn_mapping>(bpf_map__fd(object_->maps.mapping_pool), 0,
                                 mapping_pool_size_ * sizeof(cairn_mapping),
                                 kReadWrite, "the processes' tables"));
  }
  return absl::OkStatus();
}

int BpfPrograms::ring_fd() const { return bpf_map__fd(object_->maps.ring); }

absl::StatusOr<std::vector<UniqueFd>> BpfPrograms::AddRings(
    absl::Span<const CpuSet> groups) {
  std::vector<UniqueFd> rings;
  for (size_t i = 0; i < groups.size(); ++i) {
    rings.emplace_back(bpf_map_create(BPF_MAP_TYPE_RINGBUF, "ring", 0, 0,
                                      object_->rodata->settings.ring_size,
                                      nullptr));
    if (!rings.back().valid()) return ErrnoError("cannot make a ring buffer");
  }
  // Each update waits for an RCU grace period. At once, they share one.
  const int by_cpu = bpf_map__fd(object_->maps.other_rings);
  std::vector<std::future<int>> updates;
  for (size_t i = 0; i < groups.size(); ++i) {
    for (const int cpu : groups[i]) {
      updates.push_back(std::async([by_cpu, cpu, ring = rings[i].get()] {
        return -bpf_map_update_elem(by_cpu, &cpu, &ring, BPF_ANY);
      }));
    }
  }
  for (std::future<int>& update : updates) {
    if (const int error = update.get(); error != 0) {
      return ErrnoError("cannot give a CPU its ring buffer", error);
    }
  }
  return rings;
}

SampleProgram BpfPrograms::sample_program() const {
  const auto& programs = object_->progs;
  return {bpf_program__fd(bpf_program__autoload(programs.cairn_tracepoint)
                              ? programs.cairn_tracepoint
                              : programs.cairn_sample),
          cairn_targets_idle_task(&object_->rodata->settings) != 0};
}

void BpfPrograms::StartTracepoint(uint64_t period,
                                  const std::optional<CpuSet>& cpus) {
  cairn_tracepoint_filter& filter = object_->bss->tracepoint_filter;
  filter.period = period;
  for (int cpu = 0; cpu < CAIRN_MAX_CPUS; ++cpu) {
    if (cpus && !cpus->contains(cpu)) continue;
    __atomic_fetch_or(&filter.is_sampled[cpu / 64], uint64_t{1} << cpu % 64,
                      __ATOMIC_RELEASE);
  }
}

void BpfPrograms::StopTracepoint() {
  std::ranges::fill(object_->bss->tracepoint_filter.is_sampled, 0);
}

void BpfPrograms::Follow(uint32_t pid) {
  __atomic_fetch_or(followed_pids_.get() + pid / 64 % CAIRN_PID_WORDS,
                    uint64_t{1} << pid % 64, __ATOMIC_SEQ_CST);
}

bool BpfPrograms::IsFollowed(uint32_t pid) const {
  const uint64_t word = __atomic_load_n(
      followed_pids_.get() + pid / 64 % CAIRN_PID_WORDS, __ATOMIC_RELAXED);
  return (word >> pid % 64 & 1) != 0;
}

absl::Status BpfPrograms::SetCgroup(const std::string& path) {
  const UniqueFd cgroup(open(path.c_str(), O_DIRECTORY | O_CLOEXEC));
  struct statfs file_system{};
  if (!cgroup.valid() || fstatfs(cgroup.get(), &file_system) != 0) {
    return ErrnoError("cannot open the cgroup " + path);
  }
  if (file_system.f_type != CGROUP2_SUPER_MAGIC) {
    return absl::InvalidArgumentError(
        path +
        " is not a cgroup v2 folder; 'findmnt -t cgroup2' shows where "
        "those are");
  }
  const uint32_t key = 0;
  const uint32_t fd = cgroup.get();
  if (bpf_map_update_elem(bpf_map__fd(object_->maps.target_cgroup), &key, &fd,
                          BPF_ANY) != 0) {
    return ErrnoError("cannot select the cgroup " + path);
  }
  return absl::OkStatus();
}

void BpfPrograms::SetVm(uint32_t pid, const cairn_vm* vm) {
  const int vms = bpf_map__fd(object_->maps.vms);
  if (vm == nullptr || bpf_map_update_elem(vms, &pid, vm, BPF_ANY) != 0) {
    bpf_map_delete_elem(vms, &pid);
  }
}

void BpfPrograms::SetCopyPlan(uint32_t tid, const cairn_copy_plan& plan) {
  bpf_map_update_elem(bpf_map__fd(object_->maps.copy_plans), &tid, &plan,
                      BPF_ANY);
}

cairn_runtime_tables& BpfPrograms::runtime_tables() {
  return object_->bss->runtime_tables;
}

SourceCounts BpfPrograms::Count() const {
  std::vector<cairn_cpu_state> by_cpu(libbpf_num_possible_cpus());
  const uint32_t key = 0;
  bpf_map_lookup_elem(bpf_map__fd(object_->maps.cpu_states), &key,
                      by_cpu.data());
  const auto sum = [&](cairn_counter counter) {
    uint64_t total = 0;
    for (const cairn_cpu_state& cpu : by_cpu) total += cpu.counters[counter];
    return total;
  };
  return {sum(CAIRN_COUNT_TAKEN) + sum(CAIRN_COUNT_TAKEN_BY_EVENT),
          {{LossCause::kRingFull, sum(CAIRN_COUNT_RING_FULL)},
           {LossCause::kNoScratch, sum(CAIRN_COUNT_NO_SCRATCH)},
           {LossCause::kUntrackedWait, sum(CAIRN_COUNT_UNTRACKED_WAIT)},
           {LossCause::kOverBudget, sum(CAIRN_COUNT_OVER_BUDGET)},
           {LossCause::kHeapTableFull, sum(CAIRN_COUNT_HEAP_TABLE_FULL)}},
          sum(CAIRN_COUNT_HEAP_CALLS)};
}

}  // namespace cairn
