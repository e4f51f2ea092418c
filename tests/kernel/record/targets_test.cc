// Whom a recording follows, when it ends, and what it samples.

#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "tests/support/expectations.h"
#include "tests/support/recorder.h"
#include "tests/support/temp_cgroup.h"

namespace cairn::test {
namespace {

using ::testing::HasSubstr;

void ExpectDemoShares(const Folded& demo) {
  EXPECT_GT(demo.Total(), 500U);
  EXPECT_NEAR(demo.Share("main;parse"), 0.2, 0.05) << demo;
  EXPECT_NEAR(demo.Share("main;compute;multiply"), 0.3, 0.05) << demo;
  EXPECT_NEAR(demo.Share("main;compute;add"), 0.2, 0.05) << demo;
  EXPECT_NEAR(demo.Share("main;render;draw"), 0.3, 0.05) << demo;
}

TEST(Targets, ACommandShowsItsKnownShares) {
  REQUIRE_ROOT();
  Subprocess bystander({WorkloadPath("beta"), "100"});
  const Recorded recorded = Record({"--", WorkloadPath("demo"), "1.5"});
  ExpectDemoShares(recorded.stacks);
  EXPECT_GT(recorded.stacks.Share("demo;_start"), 0.97) << recorded;
  EXPECT_EQ(recorded.stacks.Count("beta"), 0U);
  EXPECT_EQ(recorded.info["lost"], 0);
  EXPECT_THAT(recorded.outcome.err, HasSubstr("cairn report"));
}

TEST(Targets, ACommandKeepsItsFlagsWithoutDashes) {
  REQUIRE_ROOT();
  const Recorded recorded = Record(
      {"echo", "-a", "-o", "[x]", "--help", "--", "-d"}, kOwnPidNamespace);
  EXPECT_EQ(recorded.outcome.out, "-a -o [x] --help -- -d\n");
}

TEST(Targets, TheWholeSystemShowsTwoProcessesInTheirShares) {
  REQUIRE_ROOT();
  const TempDir dir;
  std::filesystem::copy(WorkloadPath("demo"), dir / "other");
  Subprocess outsider({WorkloadPath("beta"), "100"});
  const Recorded recorded = Record(
      {"-a", "-F", "999", "--", "sh", "-c",
       absl::StrCat(WorkloadPath("demo"), " 2 & ", dir / "other", " 1; wait")},
      kOwnPidNamespace);
  const Folded first = recorded.stacks.Matching("^demo;");
  const Folded second = recorded.stacks.Matching("^other;");
  ExpectDemoShares(first);
  ExpectDemoShares(second);
  EXPECT_NEAR(1.0 * first.Total() / second.Total(), 2, 0.3);
  EXPECT_EQ(recorded.stacks.Count("beta"), 0U);
}

TEST(Targets, APidNamespaceGivesItsOwnPids) {
  REQUIRE_ROOT();
  Recorder recorder({"-a", "-F", "999", "--", "sh", "-c",
                     absl::StrCat(WorkloadPath("alpha"),
                                  " 0.3 & echo pid=$! >&2; unshare -pf ",
                                  WorkloadPath("beta"), " 0.3; wait")},
                    kOwnPidNamespace);
  const Recorded recorded = recorder.Wait();
  const std::string& err = recorded.outcome.err;
  const std::string alpha_pid =
      std::to_string(std::stoi(err.substr(err.find("\npid=") + 5)));
  const Folded alpha = Folded::Export(recorder.path(), {"--pid", alpha_pid});
  EXPECT_GT(alpha.Share("alpha_outer;alpha_work"), 0.8) << recorded;
  // In its own namespace beta is PID 1, which here is cairn.
  EXPECT_GT(recorded.stacks.Count("main;beta_outer;beta_work"), 150U);
  EXPECT_EQ(Cairn({"export", "-f", "folded", "--pid", "1", recorder.path()})
                .out.find("beta"),
            std::string::npos);
}

TEST(Targets, APidIsFollowedIntoLaterChildrenUntilItExits) {
  REQUIRE_ROOT();
  const TempDir dir;
  ASSERT_EQ(mkfifo((dir / "go").c_str(), 0600), 0);
  Subprocess shell({"sh", "-c",
                    absl::StrCat("read line <", dir / "go", "; ",
                                 WorkloadPath("alpha"), " 0.3; true")});
  Subprocess bystander({WorkloadPath("beta"), "100"});
  Recorder recorder({"-p", std::to_string(shell.pid())});
  ASSERT_TRUE(recorder.WaitForSamples(0));
  dir.Write("go", "\n");
  const Recorded recorded = recorder.Wait();
  EXPECT_GT(recorded.stacks.Share("main;alpha_outer;alpha_work"), 0.8)
      << recorded;
  EXPECT_EQ(recorded.stacks.Count("beta"), 0U);
}

TEST(Targets, ACgroupIncludesItsSubtreeAndThoseWhoJoin) {
  REQUIRE_ROOT();
  const TempCgroup cgroup;
  REQUIRE(cgroup.exists(), "cgroup v2");
  Subprocess joiner({WorkloadPath("alpha"), "100"});
  Subprocess bystander({WorkloadPath("beta"), "100"});
  ASSERT_TRUE(joiner.WaitForText("ready"));
  Recorder recorder({"--cgroup", cgroup.top(), "-F", "999"});
  ASSERT_TRUE(recorder.WaitForSamples(0));
  cgroup.MoveToInner(joiner.pid());
  ASSERT_TRUE(recorder.WaitForSamples(200));
  const Recorded recorded = recorder.Interrupt();
  EXPECT_GT(recorded.stacks.Share("main;alpha_outer;alpha_work"), 0.9)
      << recorded;
  EXPECT_EQ(recorded.stacks.Count("beta"), 0U);
}

TEST(Targets, CpusNarrowTheSampling) {
  REQUIRE_ROOT();
  REQUIRE(sysconf(_SC_NPROCESSORS_ONLN) > 1, "two CPUs");
  const Recorded recorded = Record(
      {"-C", "1,4000", "--", "sh", "-c",
       absl::StrCat("taskset 1 ", WorkloadPath("alpha"), " 1 & taskset 2 ",
                    WorkloadPath("beta"), " 1; wait")});
  EXPECT_EQ(recorded.stacks.Count("alpha_work"), 0U) << recorded;
  EXPECT_GT(recorded.stacks.Count("beta_work"), 100U) << recorded;
  EXPECT_THAT(recorded.outcome.err, HasSubstr("CPU 4000 is offline"));
}

TEST(Targets, AUserRunsTheCommandAndNarrowsTheSystem) {
  REQUIRE_ROOT();
  const TempDir dir;
  chmod(dir.path().c_str(), 0755);
  std::filesystem::copy(WorkloadPath("alpha"), dir / "alpha");
  const Arguments beside_roots_beta = {
      "sh", "-c", absl::StrCat(WorkloadPath("beta"), " 100 & exec \"$@\""),
      "sh"};
  const Recorded recorded =
      Record({"-a", "-F", "999", "--user", "54321", "--", "sh", "-c",
              absl::StrCat("id -u >&2; ", dir / "alpha", " 0.3")},
             kOwnPidNamespace + beside_roots_beta);
  EXPECT_THAT(recorded.outcome.err, HasSubstr("\n54321\n"));
  EXPECT_GT(recorded.stacks.Count("alpha_work"), 150U) << recorded;
  EXPECT_EQ(recorded.stacks.Count("beta"), 0U) << recorded;
}

TEST(Events, PageFaultsAreCountedWhereTheyHappen) {
  REQUIRE_ROOT();
  const Recorded recorded = Record(
      {"-e", "page-faults", "-c", "10", "--", WorkloadPath("page_toucher")});
  EXPECT_NEAR(recorded.stacks.Count("main;touch_few"), 100, 15) << recorded;
  EXPECT_NEAR(recorded.stacks.Count("main;touch_many"), 300, 15) << recorded;
}

TEST(Events, CyclesGiveStacksWithOrWithoutAPmu) {
  REQUIRE_ROOT();
  const Recorded recorded =
      Record({"-e", "cycles", "--", WorkloadPath("alpha"), "0.3"});
  EXPECT_GT(recorded.stacks.Share("main;alpha_outer;alpha_work"), 0.5)
      << recorded;
  EXPECT_EQ(recorded.info["event"] == "cpu-clock",
            recorded.outcome.err.find("no PMU") != std::string::npos);
}

TEST(Events, CyclesFallBackOnACpuOtherThanTheFirst) {
  REQUIRE_ROOT();
  if (sysconf(_SC_NPROCESSORS_ONLN) < 2) GTEST_SKIP() << "needs two CPUs";
  const Recorded recorded = Record({"-e", "cycles", "-C", "1", "--", "taskset",
                                    "-c", "1", WorkloadPath("alpha"), "0.3"});
  EXPECT_GT(recorded.stacks.Share("main;alpha_outer;alpha_work"), 0.5)
      << recorded;
}

TEST(Events, AKernelWithoutThemIsNamed) {
  REQUIRE_ROOT();
  const TempDir dir;
  const std::string alpha = WorkloadPath("alpha");
  for (const Arguments& command : {Arguments{"record", "-e", "cycles"},
                                   Arguments{"trace", alpha + ":main"}}) {
    const Outcome outcome = Execute(
        Arguments{WorkloadPath("without_perf_events"), CairnPath()} + command +
        Arguments{"-o", dir / "out.cairn", "--", alpha, "0.1"});
    EXPECT_EQ(outcome.status, 1) << outcome;
    EXPECT_THAT(outcome.err,
                testing::StartsWith("cairn: perf_event_open is not available"));
  }
}

TEST(Events, KernelFramesFollowTheUserFrames) {
  REQUIRE_ROOT();
  const Recorded recorded = Record(
      {"-d", "0.5", "--", "dd", "if=/dev/zero", "of=/dev/null", "bs=1048576"});
  const Folded reading = recorded.stacks.With("vfs_read");
  EXPECT_GT(reading.Total(), recorded.stacks.Total() / 2) << recorded;
  EXPECT_GT(reading.Matching("^dd;.+;.*sys_read.*;vfs_read;.*(zero|clear_user)")
                .Total(),
            reading.Total() / 2)
      << recorded;
}

TEST(Ending, ACommandsStatusIsPassedOnAfterSaving) {
  REQUIRE_ROOT();
  const Recorded recorded =
      Recorder({"--", "sh", "-c", WorkloadPath("alpha") + " 0.1; exit 7"})
          .Wait(7);
  EXPECT_GT(recorded.stacks.Count("alpha_work"), 40U) << recorded;
}

TEST(Ending, SigtermSavesAndEndsTheCommand) {
  REQUIRE_ROOT();
  Recorder recorder({"--", "sh", "-c",
                     "echo $$ >&2; exec " + WorkloadPath("alpha") + " 100"});
  ASSERT_TRUE(recorder.WaitForSamples(100));
  recorder.process().Signal(SIGTERM);
  const Recorded recorded = recorder.Wait();
  EXPECT_GT(recorded.stacks.Count("alpha_work"), 50U) << recorded;
  EXPECT_NE(kill(std::stoi(recorded.outcome.err), 0), 0);
}

}  // namespace
}  // namespace cairn::test
