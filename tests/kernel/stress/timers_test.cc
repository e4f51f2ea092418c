#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/support/expectations.h"
#include "tests/support/recorder.h"
#include "userspace/base/clock.h"
#include "userspace/formats/raw/reader.h"

namespace cairn::test {
namespace {

constexpr int64_t kPeriodAt100Hz = 10 * kNanosPerMilli;

// The median distance from a sample on CPU 1 to the nearest tick of CPU 0.
int64_t DistanceBetweenTimers() {
  Recorder recorder({"-F", "100", "-C", "0,1", "--", "sh", "-c",
                     "taskset 1 $0 0.3 & taskset 2 $0 0.3; wait",
                     WorkloadPath("alpha")});
  recorder.Wait();
  std::map<uint32_t, std::vector<int64_t>> times_by_cpu;
  const UniqueFd file(open(recorder.path().c_str(), O_RDONLY | O_CLOEXEC));
  ByteSource source = ByteSource::FromDescriptor(file.get());
  EXPECT_OK(ReadRawProfile(source, [&](const ProfileInfo&, Sample& sample) {
    times_by_cpu[sample.cpu].push_back(sample.time_ns);
    return true;
  }));
  std::vector<int64_t> distances;
  for (const int64_t first : times_by_cpu.at(0)) {
    for (const int64_t second : times_by_cpu.at(1)) {
      const int64_t after = std::abs(second - first) % kPeriodAt100Hz;
      distances.push_back(std::min(after, kPeriodAt100Hz - after));
    }
  }
  std::ranges::sort(distances);
  return distances.at(distances.size() / 2);
}

class Timers : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof(cpus), &cpus);
    if (!CPU_ISSET(0, &cpus) || !CPU_ISSET(1, &cpus)) {
      GTEST_SKIP() << "needs CPUs 0 and 1";
    }
  }
};

// The recorder's perf events that have counted anything.
int RunningTimers(pid_t recorder) {
  const UniqueFd process(syscall(SYS_pidfd_open, recorder, 0));
  int running = 0;
  for (const auto& entry : std::filesystem::directory_iterator(
           absl::StrCat("/proc/", recorder, "/fd"))) {
    std::error_code error;
    if (read_symlink(entry, error) != "anon_inode:[perf_event]") continue;
    const UniqueFd event(syscall(SYS_pidfd_getfd, process.get(),
                                 std::stoi(entry.path().filename()), 0));
    uint64_t count = 0;
    running += read(event.get(), &count, sizeof(count)) > 0 && count != 0;
  }
  return running;
}

TEST_F(Timers, RunOnlyWhereTheTargetMayUntilItMoves) {
  const Subprocess target({"taskset", "1", WorkloadPath("alpha"), "100"});
  ASSERT_TRUE(target.WaitForText("ready"));
  const std::string pid = std::to_string(target.pid());
  Recorder recorder({"-p", pid});
  ASSERT_TRUE(recorder.WaitForSamples(50));
  EXPECT_EQ(RunningTimers(recorder.process().pid()), 1);

  ASSERT_EQ(Execute({"taskset", "-p", "2", pid}).status, 0);
  const uint64_t before = InfoOf(recorder.path())["samples"];
  // More than it can have had in store.
  EXPECT_TRUE(recorder.WaitForSamples(before + 700));
  EXPECT_GE(RunningTimers(recorder.process().pid()), 2);
  recorder.Interrupt();
}

TEST_F(Timers, FollowAChildThatChoosesAnotherCpu) {
  const TempDir dir;
  const Subprocess target(
      {"taskset", "1", "sh", "-c",
       "echo ready; until [ -e $0 ]; do sleep 0.05; done; taskset 2 $1 0.3",
       dir / "go", WorkloadPath("alpha")});
  ASSERT_TRUE(target.WaitForText("ready"));
  Recorder recorder({"-p", std::to_string(target.pid())});
  ASSERT_TRUE(recorder.WaitForSamples(0));
  dir.Write("go", "");
  const Recorded recorded = recorder.Wait();
  EXPECT_GT(recorded.stacks.Count("alpha_work"), 200U) << recorded;
}

TEST_F(Timers, OfTwoCpusDoNotFireTogether) {
  // A recorder that is preempted as it starts them leaves them anywhere.
  int64_t distance = 0;
  for (int attempt = 0; attempt < 3 && distance < kPeriodAt100Hz / 4;
       ++attempt) {
    distance = DistanceBetweenTimers();
  }
  EXPECT_GE(distance, kPeriodAt100Hz / 4);
}

}  // namespace
}  // namespace cairn::test
