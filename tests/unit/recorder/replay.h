#ifndef CAIRN_TESTS_UNIT_RECORDER_REPLAY_H_
#define CAIRN_TESTS_UNIT_RECORDER_REPLAY_H_

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "cairn/walk.h"
#include "tests/support/paths.h"
#include "userspace/base/clock.h"
#include "userspace/base/proc_view.h"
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
// would. They wait until the pipeline is pumped, so a test chooses how far the
// reader lags.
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
  explicit Replay(const TempDir& folder);
  Host host() const { return {*this, *this}; }

  // A process that is there before the recording starts.
  void AddProcess(uint32_t pid, const Snapshot& snapshot);
  // The process maps what `snapshot` has and its last one had not.
  void Remap(uint32_t pid, const Snapshot& snapshot);
  void Fork(uint32_t parent, uint32_t child);
  void Exit(uint32_t pid);
  void Sleep(int64_t nanoseconds) { now_ns_ += nanoseconds; }

  void Sample(uint32_t pid, const Snapshot& snapshot, SampleOptions options);
  void Sample(uint32_t pid, const Snapshot& snapshot) {
    Sample(pid, snapshot, {});
  }
  // A sample that is taken and never arrives. Without a cause, nobody counts
  // it.
  void Lose(std::optional<LossCause> cause);

  bool HasTable(uint32_t pid) const { return tables_.contains(pid); }
  size_t rule_count() const;

  ProfileInfo Describe() const override { return {.period = 1'000'000}; }
  uint32_t max_depth() const override { return 1024; }
  WalkerTables* walker_tables() override { return this; }
  cairn_runtime_tables* runtime_tables() override { return nullptr; }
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
  void SetProcessTable(uint32_t pid, const cairn_process_table* table) override;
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
  // Each step takes a moment, so that no two have the same time.
  int64_t Tick() { return now_ns_ += 1000; }
  void SetMaps(uint32_t pid, const std::string& maps);
  const cairn_rule* FindRule(uint32_t pid, uint32_t cpu, uint64_t address);
  void SendCopy(uint32_t pid, const cairn_walk& walk, const Snapshot& snapshot);

  int64_t now_ns_ = kNanosPerSecond;
  // A file must be older than its mapping, so this is after any that a test
  // writes.
  int64_t unix_offset_ns_ = UnixNanos() + 3600 * kNanosPerSecond;
  std::map<uint32_t, std::string> maps_;  // By living process.
  std::vector<TaskEvent> events_;
  std::vector<std::string> records_;
  SourceCounts counts_;

  std::unique_ptr<cairn_rule_cache> cache_ =
      std::make_unique<cairn_rule_cache>();
  std::map<uint32_t, cairn_process_table> tables_;
  std::list<uint32_t> tables_by_use_;  // The least recently used first.
  // BPF's caches of the rules last used: by CPU, process, epoch and address.
  std::map<std::tuple<uint32_t, uint32_t, uint32_t, uint64_t>, uint32_t>
      recent_rules_;
};

}  // namespace cairn::test

#endif  // CAIRN_TESTS_UNIT_RECORDER_REPLAY_H_
