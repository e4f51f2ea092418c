// The worst that flags and programs can ask of a CPU with interrupts off.

#include <filesystem>
#include <list>

#include "absl/strings/str_cat.h"
#include "tests/guest/machine/machine.h"
#include "tests/support/recorder.h"
#include "userspace/base/clock.h"

namespace cairn::test {
namespace {

// As the kernel has timed all of a process's BPF programs.
double BpfNanosOf(pid_t pid) {
  double sum = 0;
  for (const auto& descriptor : std::filesystem::directory_iterator(
           absl::StrCat("/proc/", pid, "/fdinfo"))) {
    std::ifstream fields(descriptor.path());
    for (std::string word; fields >> word;) {
      if (word == "run_time_ns:" && fields >> word) sum += std::stod(word);
    }
  }
  return sum;
}

class Budget : public Machine {
 protected:
  // All on one CPU.
  void Launch(const char* depth, const char* work) {
    const Subprocess& target = targets_.emplace_back(
        Arguments{"taskset", "1", WorkloadPath("strain"), depth, work});
    ASSERT_TRUE(target.WaitForText("ready"));
    absl::StrAppend(&pids_, pids_.empty() ? "" : ",", target.pid());
  }

  // `share` is the most of the CPU that BPF may take.
  Recorded ExpectShedding(Recorder& recorder, double share) {
    const auto timed = SetForNow("/proc/sys/kernel/bpf_stats_enabled", "1");
    // Until the rules are taught, it is the reader that takes the CPU.
    EXPECT_TRUE(recorder.WaitForSamples(200));
    usleep(600'000);  // For the first burst to pass.
    const int64_t start_ns = MonotonicNanos();
    const double before_ns = BpfNanosOf(recorder.process().pid());
    usleep(600'000);
    const double taken = (BpfNanosOf(recorder.process().pid()) - before_ns) /
                         static_cast<double>(MonotonicNanos() - start_ns);
    EXPECT_GT(taken, share / 2);
    EXPECT_LT(taken, share + kShareOfCounting);

    Recorded recorded = recorder.Interrupt();
    EXPECT_GT(recorded.info["lost_by_cause"]["over_budget"], 100);
    EXPECT_THAT(recorded.outcome.err,
                testing::ContainsRegex("over_budget.*time budget.*lower -F"));
    return recorded;
  }

  Arguments Flags(const Arguments& more) const {
    return Arguments{"-p", pids_, "--max-depth", "16384"} + more;
  }

 private:
  // What it takes to count the samples that are shed is outside the budget.
  static constexpr double kShareOfCounting = 0.15;

  std::list<Subprocess> targets_;
  std::string pids_;
};

TEST_F(Budget, HoldsOnTheDeepestStack) {
  Launch("16000", "spin");
  Recorder recorder(Flags({"-F", "10000"}));
  const Recorded recorded = ExpectShedding(recorder, 0.25);
  EXPECT_GT(recorded.Stopped("complete"), 10U) << recorded.outcome;
}

TEST_F(Budget, HoldsAtTheHighestRate) {
  Launch("1000", "spin");
  Recorder recorder(Flags({"-F", "100000"}));
  ExpectShedding(recorder, 0.25);
}

TEST_F(Budget, HoldsWhenEveryPageFaultIsSampled) {
  Launch("2000", "fault");
  Recorder recorder(Flags({"-e", "page-faults", "-c", "1"}));
  ExpectShedding(recorder, 0.25);
}

TEST_F(Budget, HoldsWhenEverySwitchIsSampled) {
  Launch("2000", "yield");
  Launch("2000", "yield");
  Recorder recorder(Flags({"-e", "context-switches", "-c", "1"}));
  ExpectShedding(recorder, 0.25);
}

TEST_F(Budget, HoldsInTheSchedulerAndSparesAThreadThatSeldomWaits) {
  Launch("2000", "yield");
  Launch("2000", "yield");
  Launch("1", "nap");
  Recorder recorder(Flags({"--off-cpu", "-F", "19"}));
  const Recorded recorded = ExpectShedding(recorder, 0.5);
  const Folded waits = Folded::Export(recorder.path(), {"--metric", "off-cpu"});
  const double micros = recorded.info["duration_ns"].get<double>() / 1000;
  EXPECT_GT(waits.Count("descend;nap"), 0.9 * micros);
}

}  // namespace
}  // namespace cairn::test
