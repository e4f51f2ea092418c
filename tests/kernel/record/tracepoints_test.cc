#include "tests/support/expectations.h"
#include "tests/support/recorder.h"

namespace cairn::test {
namespace {

using ::testing::HasSubstr;

const Arguments kGetppid = {"-e", "syscalls:sys_enter_getppid"};

TEST(Tracepoints, EachHitIsASampleWithItsStack) {
  REQUIRE_ROOT();
  const Recorded recorded =
      Record(kGetppid + Arguments{"--", WorkloadPath("system_calls")});
  // A slow machine may shed some of such a burst, and counts those.
  const double lost = recorded.info["lost"];
  EXPECT_EQ(recorded.info["counters"]["taken"], 400) << recorded;
  EXPECT_NEAR(recorded.stacks.Count("main;ask_seldom"), 100, lost) << recorded;
  EXPECT_NEAR(recorded.stacks.Count("main;ask_often"), 300, lost) << recorded;
  EXPECT_GT(recorded.stacks.Total(), 0U);
  EXPECT_EQ(recorded.info["event"], kGetppid[1]);
  EXPECT_THAT(recorded.outcome.err, testing::Not(HasSubstr("refused")));
}

TEST(Tracepoints, ACountAndCpusThinTheHits) {
  REQUIRE_ROOT();
  REQUIRE(sysconf(_SC_NPROCESSORS_ONLN) > 1, "two CPUs");
  const Recorded recorded =
      Record(kGetppid + Arguments{"-c", "10", "-C", "1", "--", "taskset", "1",
                                  "sh", "-c", "$0; taskset 2 $0",
                                  WorkloadPath("system_calls")});
  EXPECT_EQ(recorded.stacks.Count("main;ask_seldom"), 10U) << recorded;
  EXPECT_EQ(recorded.stacks.Count("main;ask_often"), 30U) << recorded;
}

TEST(Tracepoints, AnExecHasItsKernelFramesAndTheNewName) {
  REQUIRE_ROOT();
  const Recorded recorded =
      Record({"-e", "sched:sched_process_exec", "--", "sh", "-c",
              "$0 0; $0 0; true", WorkloadPath("alpha")});
  EXPECT_EQ(recorded.stacks.Total(), 3U) << recorded;
  EXPECT_EQ(recorded.stacks.Matching("^alpha;.*execve").Total(), 2U)
      << recorded;
  EXPECT_THAT(recorded.outcome.err, HasSubstr("Next:"));
}

TEST(Tracepoints, AMisspeltOneIsRefusedWithTheRightName) {
  REQUIRE_ROOT();
  const Outcome outcome = Cairn(
      {"record", "-e", "sched:sched_swich", "-o", "/dev/null", "--", "true"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("did you mean sched:sched_switch"));
}

}  // namespace
}  // namespace cairn::test
