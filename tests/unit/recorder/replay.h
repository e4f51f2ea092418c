#ifndef CAIRN_TESTS_UNIT_RECORDER_REPLAY_H_
#define CAIRN_TESTS_UNIT_RECORDER_REPLAY_H_

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cairn/scratch.h"
#include "cairn/walk.h"
#include "tests/support/paths.h"
#include "tests/unit/recorder/ring_writer.h"
#include "userspace/base/clock.h"
#include "userspace/base/proc_view.h"
#include "userspace/capture/buffer_plan.h"
#include "userspace/capture/merged_rings.h"
#include "userspace/events/sample_source.h"

namespace cairn::test {

// A moment of the `snapshot` workload.
struct Snapshot {
  // Runs `program`, which is that workload, and reads one for each chain.
  static std::vector<Snapshot> Take(const std::string& program,
                                    const std::vector<std::string>& chains);

  cairn_walk registers{};
  uint64_t stack_start = 0;
  std::string stack;
  std::string maps;  // As in /proc.
};

// A machine for a Pipeline to record, which needs neither root nor BPF.
//
// It has a clock that moves only with what the test does, and a folder for
// /proc. In BPF's place it walks snapshots, with BPF's own walker and with only
// the rules that the pipeline has taught, and writes the records that BPF
// would, to ring buffers of the sizes that `record` would choose. They wait
// until the pipeline is pumped, so a test chooses how far the reader lags.
class Replay : public SampleSource,
               public WalkerTables,
               public Clock,
               public ProcView {
 public:
  struct SampleOptions {
    uint16_t cpu = 0;
    bool has_room_for_copy = true;
  };

  // `folder` is empty, and outlives this.
  Replay(const TempDir& folder, int cpus, uint64_t hertz);
  Host host() const { return {*this, *this}; }

  // A process that is there before the recording starts.
  void AddProcess(uint32_t pid, const Snapshot& snapshot);
  // The process maps what `snapshot` has and its last one had not.
  void Remap(uint32_t pid, const Snapshot& snapshot);
  void Fork(uint32_t parent, uint32_t child);
  void Exit(uint32_t pid);
  // Task events are lost from now until KeepEvents.
  void LoseEvents() { losing_since_ns_ = Tick(); }
  void KeepEvents();
  void Sleep(int64_t nanoseconds) { now_ns_ += nanoseconds; }

  void Sample(uint32_t pid, const Snapshot& snapshot, SampleOptions options);
  void Sample(uint32_t pid, const Snapshot& snapshot) {
    Sample(pid, snapshot, {});
  }
  // A sample that is taken and never arrives. Without a cause, nobody counts
  // it.
  void Lose(std::optional<LossCause> cause);

  // Frees what has been read of the rings. So does each drain, unless a test
  // has called this, to choose the moment itself.
  void ReclaimRings();
  // Whether BPF would have woken the reader since the last drain.
  bool wants_reader() const { return wants_reader_; }
  // The largest share of any ring that has been in use.
  double most_ring_use() const { return most_ring_use_; }

  bool HasTable(uint32_t pid) const {
    return cairn_find_table(cache_.get(), pid) != 0;
  }
  size_t rule_count() const;

  ProfileInfo Describe() const override { return {.period = 1'000'000}; }
  uint32_t max_depth() const override { return 1024; }
  WalkerTables* walker_tables() override { return this; }
  cairn_runtime_tables* runtime_tables() override { return runtimes_.get(); }
  std::vector<uint32_t> PresentPids() const override;
  bool MayBeTarget(uint32_t /*pid*/) const override { return true; }
  absl::Status Prepare(Drain /*drain*/) override { return absl::OkStatus(); }
  absl::Status Start(int64_t /*start_ns*/) override { return absl::OkStatus(); }
  void Poll(int64_t /*timeout_ns*/, Drain drain) override { drain(); }
  int64_t Stop(Drain drain) override;
  bool DrainRecords(absl::FunctionRef<void(absl::string_view)> visit) override;
  void DrainTaskEvents(std::vector<TaskEvent>& events) override;
  SourceCounts Count() const override { return counts_; }

  cairn_rule_cache& rule_cache() override { return *cache_; }
  absl::Span<cairn_mapping> mapping_pool() override {
    return absl::MakeSpan(pool_);
  }
  void SetVm(uint32_t /*pid*/, const cairn_vm* /*vm*/) override {}
  // A snapshot's copy is always its whole stack.
  void SetCopyPlan(uint32_t /*tid*/, const cairn_copy_plan& /*plan*/) override {
  }

  int64_t Read(clockid_t clock) const override;
  bool HasTask(uint32_t tid) const override { return maps_.contains(tid); }
  std::optional<size_t> ReadMemory(uint32_t /*tid*/, uint64_t /*address*/,
                                   void* /*to*/,
                                   size_t /*size*/) const override {
    return std::nullopt;
  }

 private:
  struct Cpu {
    size_t ring = 0;
    std::array<cairn_recent_rule, 1 << CAIRN_RECENT_RULE_BITS> recent_rules{};
  };

  // Each step takes a moment, so that no two have the same time.
  int64_t Tick() { return now_ns_ += 1000; }
  void SetMaps(uint32_t pid, const std::string& maps);
  void Report(TaskEvent event);
  uint32_t EpochOf(uint32_t pid) const;
  uint32_t LookUpRuleIndex(uint32_t pid, uint64_t address) const;
  const cairn_rule* FindRule(uint32_t pid, Cpu& cpu, uint64_t address);
  void SendCopy(uint32_t pid, const cairn_walk& walk, const Snapshot& snapshot,
                RingWriter& ring) const;

  int64_t now_ns_ = kNanosPerSecond;
  // A file must be older than its mapping, so this is after any that a test
  // writes.
  int64_t unix_offset_ns_ = UnixNanos() + 3600 * kNanosPerSecond;
  std::map<uint32_t, std::string> maps_;  // By living process.
  std::vector<TaskEvent> events_;
  std::optional<int64_t> losing_since_ns_;
  std::map<uint32_t, uint64_t> mapping_changes_;  // By process.
  std::vector<Cpu> cpus_;
  std::vector<RingWriter> rings_;
  MergedRings reader_;
  bool reclaims_on_request_ = false;
  bool wants_reader_ = false;
  double most_ring_use_ = 0;
  SourceCounts counts_;

  std::unique_ptr<cairn_rule_cache> cache_ =
      std::make_unique<cairn_rule_cache>();
  std::vector<cairn_mapping> pool_;
  std::unique_ptr<cairn_runtime_tables> runtimes_ =
      std::make_unique<cairn_runtime_tables>();
};

}  // namespace cairn::test

#endif  // CAIRN_TESTS_UNIT_RECORDER_REPLAY_H_
