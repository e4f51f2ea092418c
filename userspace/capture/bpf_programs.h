#ifndef CAIRN_USERSPACE_CAPTURE_BPF_PROGRAMS_H_
#define CAIRN_USERSPACE_CAPTURE_BPF_PROGRAMS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cairn/copy_plan.h"
#include "cairn/rule_tables.h"
#include "cairn/settings.h"
#include "userspace/base/memory_map.h"
#include "userspace/capture/calls/call_probes.h"
#include "userspace/capture/perf/cpu_set.h"
#include "userspace/capture/perf/perf_event.h"
#include "userspace/events/sample_source.h"

struct bpf_map;
struct cairn_bpf;

namespace cairn {

// Which programs a run needs. Verifying one takes time, so no other is loaded.
struct ProgramChoice {
  bool sample = false;
  bool tracepoint = false;  // In place of `sample`.
  bool waits = false;
  bool timer_cover = false;
  const CallProbeOptions* calls = nullptr;
  bool heap = false;
  bool has_target_probes = false;  // Otherwise uprobes trap every process.
  bool is_basic = false;  // See bpf/dialect.h. It has no waits or uprobes.

  bool has_uprobes() const { return calls != nullptr || heap; }
};

// Gives a scratch map an entry for each CPU, before the object is loaded.
void SizeScratch(bpf_map* scratch, const cairn_settings& settings,
                 uint32_t max_payload);

// cairn's BPF object, loaded into the kernel, and access to the maps that steer
// it: the followed processes, the unwind rules and the counters. The large maps
// are mapped into our memory, so that a change needs no system call.
class BpfPrograms : public WalkerTables {
 public:
  // Also starts following forks, if the settings name processes.
  static absl::StatusOr<std::unique_ptr<BpfPrograms>> Load(
      const cairn_settings& settings, ProgramChoice choice,
      size_t mapping_pool_size);
  BpfPrograms(const BpfPrograms&) = delete;
  BpfPrograms& operator=(const BpfPrograms&) = delete;
  ~BpfPrograms() override;

  cairn_bpf& object() { return *object_; }
  int ring_fd() const;  // Of the first ring buffer.
  // Makes one for each group of CPUs, if the settings ask for many.
  absl::StatusOr<std::vector<UniqueFd>> AddRings(
      absl::Span<const CpuSet> groups);
  SampleProgram sample_program() const;
  // A tracepoint gives samples only between these. No `cpus` stands for all.
  void StartTracepoint(uint64_t period, const std::optional<CpuSet>& cpus);
  void StopTracepoint();

  void Follow(uint32_t pid);
  bool IsFollowed(uint32_t pid) const;
  absl::Status SetCgroup(const std::string& path);

  // These four need settings that ask for unwind rules.
  cairn_rule_cache& rule_cache() override { return *rule_cache_; }
  absl::Span<cairn_mapping> mapping_pool() override {
    return {mapping_pool_.get(), mapping_pool_size_};
  }
  void SetVm(uint32_t pid, const cairn_vm* vm) override;
  void SetCopyPlan(uint32_t tid, const cairn_copy_plan& plan) override;

  cairn_runtime_tables& runtime_tables();
  SourceCounts Count() const;

 private:
  explicit BpfPrograms(cairn_bpf* object) : object_(object) {}
  absl::Status Configure(const cairn_settings& settings, ProgramChoice choice);
  absl::Status MapTables(const cairn_settings& settings);

  cairn_bpf* object_;
  MemoryMap<uint64_t> followed_pids_;
  MemoryMap<cairn_rule_cache> rule_cache_;
  MemoryMap<cairn_mapping> mapping_pool_;
  size_t mapping_pool_size_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_BPF_PROGRAMS_H_
