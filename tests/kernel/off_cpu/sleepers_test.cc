// Threads that sleep from before a recording until after it.

#include <csignal>

#include "tests/kernel/off_cpu/waits.h"
#include "tests/support/temp_cgroup.h"

namespace cairn::test {
namespace {

// All of `threads` slept all along, in one complete stack.
void ExpectSleepers(const Waits& waits, int threads) {
  const Folded asleep = waits.off_cpu.With("sleeper").With("[blocked]");
  const double expected = threads * waits.duration_us();
  EXPECT_NEAR(asleep.Total(), expected, 0.01 * expected) << waits.off_cpu;
  EXPECT_GT(asleep.Matching(";sleeper;[^;]*pause").Total(), 0.99 * expected);
  EXPECT_EQ(asleep.Count("[incomplete]"), 0) << asleep;
  EXPECT_EQ(waits.Lost("ring_full"), 0);
}

TEST_F(OffCpu, ThousandsOfSleepersFitThroughASmallRing) {
  const Subprocess sleepers(Waiter("sleepers", 2000));
  ASSERT_TRUE(sleepers.WaitForText("sleepers"));
  const Waits waits = RecordWaits(
      {"-p", std::to_string(sleepers.pid()), "-d", "2.5", "--ring-size", "1"});
  ExpectSleepers(waits, 2000);
  EXPECT_EQ(waits.info.at("threads"), 2001);
  EXPECT_EQ(waits.CompleteShare(), 1);
}

TEST_F(OffCpu, SleepersAreFoundInAPidNamespaceAndByUser) {
  // An outer cairn is a way to start five more as another user.
  const TempDir dir;
  std::filesystem::permissions(dir.path(), std::filesystem::perms(0755));
  std::filesystem::copy(WorkloadPath("waiter"), dir / "waiter");
  const Arguments beside_sleepers = kOwnPidNamespace + Arguments{"sh", "-c", R"(
        $1 record -o $0/unused --user 12345 -- $0/waiter sleepers 5 >$0/five &
        $0/waiter sleepers 3 >$0/three &
        until [ -s $0/five ] && [ -s $0/three ]; do sleep 0.1; done
        "$@")",
                                                                 dir.path()};
  ExpectSleepers(RecordWaits({"-d", "0.5", "--user", "12345"}, beside_sleepers),
                 5);
  std::filesystem::remove(dir / "five");
  std::filesystem::remove(dir / "three");
  const Waits all = RecordWaits({"-d", "0.5"}, beside_sleepers);
  ExpectSleepers(all, 8);
  EXPECT_LE(all.info.at("processes"), 5) << all.off_cpu;
}

TEST_F(OffCpu, SleepersAreFoundInACgroupAndOnceMovedThere) {
  const TempCgroup cgroup;
  REQUIRE(cgroup.exists(), "cgroup v2");
  const Subprocess member(Waiter("sleepers", 3));
  const Subprocess other(Waiter("sleepers", 5));
  ASSERT_TRUE(member.WaitForText("sleepers") && other.WaitForText("sleepers"));
  cgroup.MoveToInner(member.pid());
  ExpectSleepers(RecordWaits({"--cgroup", cgroup.top(), "-d", "0.5"}), 3);

  Recorder recorder({"--off-cpu", "--cgroup", cgroup.top()});
  ASSERT_TRUE(recorder.WaitForSamples(0));
  cgroup.MoveToInner(other.pid());
  EXPECT_TRUE(Eventually(
      [&] { return InfoOf(recorder.path()).at("threads") == 4 + 6; }));
  EXPECT_EQ(recorder.Interrupt().CompleteShare(), 1);
}

TEST_F(OffCpu, FramePointersAloneStillTimeSleepers) {
  const Subprocess sleepers(Waiter("sleepers", 3));
  ASSERT_TRUE(sleepers.WaitForText("sleepers"));
  const Waits waits = RecordWaits(
      {"-p", std::to_string(sleepers.pid()), "-d", "0.5", "--unwind", "fp"});
  const double expected = 4 * waits.duration_us();
  EXPECT_NEAR(waits.off_cpu.Matching("pause").Total(), expected,
              0.02 * expected)
      << waits.off_cpu;
}

TEST_F(OffCpu, AKilledRecordingKeepsWaitsThatWereGoingOn) {
  Recorder recorder(Arguments{"--off-cpu", "--"} + Waiter("sleepers", 3));
  const auto blocked_seconds = [&] {
    return InfoOf(recorder.path()).at("blocked_ns").get<double>() / 1e9;
  };
  ASSERT_TRUE(recorder.WaitForSamples(0));
  ASSERT_TRUE(Eventually([&] { return blocked_seconds() > 4; }));
  recorder.process().Signal(SIGKILL);
  EXPECT_EQ(recorder.process().Wait().status, 128 + SIGKILL);
  EXPECT_GT(blocked_seconds(), 4);
}

}  // namespace
}  // namespace cairn::test
