#ifndef CAIRN_USERSPACE_CAPTURE_CAPTURE_H_
#define CAIRN_USERSPACE_CAPTURE_CAPTURE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/base/errors.h"
#include "userspace/base/unique_fd.h"
#include "userspace/capture/bpf_programs.h"
#include "userspace/capture/buffer_plan.h"
#include "userspace/capture/calls/heap_probes.h"
#include "userspace/capture/capture_options.h"
#include "userspace/capture/merged_rings.h"
#include "userspace/capture/perf/cpu_set.h"
#include "userspace/capture/perf/perf_event.h"
#include "userspace/capture/perf/task_ring.h"
#include "userspace/capture/timer_cover.h"
#include "userspace/capture/wait_watcher.h"
#include "userspace/events/sample_source.h"

namespace cairn {

// The kernel as a source of samples.
//
// It owns the BPF programs, the ring buffers that they write to, and two perf
// events on each CPU: one that runs the sampling program, and one that reports
// mappings, forks, execs and exits. Task events flow from Open on, and samples
// between Start and Stop. Poll sleeps in epoll until a ring buffer or a WakeOn
// descriptor wants attention, or for a tick.
class Capture : public SampleSource {
 public:
  // What has become of a process that has the heap's probes.
  struct Change {
    bool is_new = false;  // As a target. It may have been running for long.
    std::vector<MappingReport> mappings;  // Of files.
  };

  static absl::StatusOr<std::unique_ptr<Capture>> Open(CaptureOptions options);

  // Also ends a Poll when `fd` turns readable.
  void WakeOn(int fd) { Watch(fd, /*is_task_ring=*/false); }
  // Only if the options ask for calls.
  CallProbes& calls() { return *calls_; }
  // These three only if they ask for allocations.
  HeapProbes& heap() { return *heap_; }
  // Makes sure that probes which are added next reach every target there is
  // now, even one whose fork has not been read yet.
  void CoverPresentTargets();
  // Since the last call.
  std::map<uint32_t, Change> TakeChangedPids() {
    return std::exchange(changed_pids_, {});
  }

  ProfileInfo Describe() const override { return DescribeCapture(options_); }
  uint32_t max_depth() const override { return options_.max_depth; }
  WalkerTables* walker_tables() override {
    return options_.use_unwind_rules ? programs_.get() : nullptr;
  }
  cairn_runtime_tables* runtime_tables() override {
    return options_.walk_runtimes ? &programs_->runtime_tables() : nullptr;
  }
  BlockTable* block_table() override { return heap_.get(); }
  bool walks_interpreters() const override { return !is_basic_; }
  std::vector<uint32_t> PresentPids() const override {
    return cairn::PresentPids(options_.target);
  }
  bool MayBeTarget(uint32_t pid) const override;
  absl::Status Prepare(Drain drain) override;
  absl::Status Start(int64_t start_ns) override;
  void Poll(int64_t timeout_ns, Drain drain) override;
  int64_t Stop(Drain drain) override;
  bool DrainRecords(absl::FunctionRef<void(absl::string_view)> visit) override {
    return samples_.Drain(MonotonicNanos(), visit);
  }
  void DrainTaskEvents(std::vector<TaskEvent>& events) override;
  SourceCounts Count() const override { return programs_->Count(); }

 private:
  struct Cpu {
    TaskRing tasks;
    UniqueFd sampler;
    uint64_t online_stamp;
  };

  explicit Capture(CaptureOptions options) : options_(std::move(options)) {}
  absl::Status OpenPrograms(const CpuSet& online);
  absl::Status LoadPrograms(const cairn_settings& settings,
                            const BufferPlan& plan);
  absl::Status OpenTargetProbes();
  absl::Status OpenUprobes();
  absl::Status OpenRings(const BufferPlan& plan);
  absl::Status OpenCpus(const CpuSet& online);
  absl::Status OpenCpu(int number);
  absl::StatusOr<UniqueFd> OpenSampler(int cpu);
  void Watch(int fd, bool is_task_ring);
  void Wait(int64_t timeout_ns);
  // Opens events on CPUs that have come online.
  void FollowCpuChanges();
  void WarnOf(const absl::Status& status) const;

  CaptureOptions options_;  // With the event that is really in use.
  UniqueFd poller_;
  std::unique_ptr<BpfPrograms> programs_;
  std::unique_ptr<TargetProbes> target_probes_;
  std::optional<CallProbes> calls_;
  std::unique_ptr<HeapProbes> heap_;
  std::map<uint32_t, Change> changed_pids_;
  int64_t targets_checked_ns_ = 0;
  std::optional<WaitWatcher> waits_;
  UniqueFd tracepoint_;  // One perf event, which serves all CPUs.
  // The CPUs whose timers start at once, if not all.
  std::optional<CpuSet> covered_;
  std::unique_ptr<TimerCover> cover_;
  std::vector<UniqueFd> other_rings_;
  MergedRings samples_;
  std::map<int, Cpu> cpus_;
  std::vector<TaskEvent> held_events_;
  int64_t cpus_checked_ns_ = 0;
  bool is_basic_ = false;
  bool has_sampler_ = false;
  bool started_ = false;
  bool woken_by_tasks_ = false;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_CAPTURE_H_
