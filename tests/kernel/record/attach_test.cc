// Targets that are known by their parent, name, unit or container.

#include <csignal>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "tests/support/expectations.h"
#include "tests/support/recorder.h"
#include "tests/support/temp_cgroup.h"

namespace cairn::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr char kAlpha[] = "main;alpha_outer;alpha_work";
constexpr char kBeta[] = "main;beta_outer;beta_work";

class Attach : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }

  const std::string alpha_ = WorkloadPath("alpha");
  const std::string beta_ = WorkloadPath("beta");
  TempDir dir_;
};

TEST_F(Attach, ChildrenAddsTheDescendantsThatAreRunning) {
  Subprocess family({beta_, "0", beta_, "0", alpha_, "100"});
  Subprocess bystander({beta_, "100"});
  ASSERT_TRUE(family.WaitForText("ready\nready\nready"));
  Recorder recorder({"-p", absl::StrCat(family.pid()), "--children"});
  ASSERT_TRUE(recorder.WaitForSamples(200));
  const Recorded recorded = recorder.Interrupt();
  EXPECT_GT(recorded.stacks.Share(kAlpha), 0.9) << recorded;
  EXPECT_EQ(recorded.stacks.Count("beta_work"), 0U) << recorded;
  EXPECT_THAT(recorded.outcome.err, Not(HasSubstr("Try:")));
}

TEST_F(Attach, ChildrenMissesNoneThatForksMeanwhile) {
  Subprocess brood({WorkloadPath("brood"), dir_ / "stop"});
  ASSERT_TRUE(brood.WaitForText("ready"));
  Recorder recorder({"-p", absl::StrCat(brood.pid()), "--children", "-e",
                     "sched:sched_process_exit"});
  ASSERT_TRUE(recorder.WaitForSamples(0));
  dir_.Write("stop", "");
  const int processes = std::stoi(brood.Wait().out.substr(sizeof("ready")));
  EXPECT_GT(processes, 10);
  EXPECT_EQ(recorder.Wait().info["counters"]["taken"], processes);
}

TEST_F(Attach, PidsMayBeSeparatedAsPgrepAndPidofDo) {
  Subprocess first({alpha_, "100"});
  Subprocess second({beta_, "100"});
  const std::string one = absl::StrCat(first.pid());
  const std::string other = absl::StrCat(second.pid());
  const std::string never_a_pid = "4194304";
  for (const Arguments& pids :
       {Arguments{one, never_a_pid, other},
        Arguments{absl::StrCat(one, "\n", other, " ", one)}}) {
    Recorder recorder(Arguments{"-p"} + pids + Arguments{"-F", "499"});
    ASSERT_TRUE(recorder.WaitForSamples(200));
    const Recorded recorded = recorder.Interrupt();
    EXPECT_GT(recorded.stacks.Share(kAlpha), 0.1) << recorded;
    EXPECT_GT(recorded.stacks.Share(kBeta), 0.1) << recorded;
  }
}

TEST_F(Attach, ACommandKeepsItsOwnNumbers) {
  EXPECT_EQ(Record({"-F", "99", "echo", "-p", "1", "2", "-g"}).outcome.out,
            "-p 1 2 -g\n");
}

TEST_F(Attach, ANameFindsProcessesNowAndLaterButNotOutsideTheNamespace) {
  const std::string long_name = "a-name-of-more-than-15-bytes";
  std::filesystem::copy(beta_, dir_ / long_name);
  std::filesystem::copy(WorkloadPath("demo"), dir_ / "alpha");
  std::filesystem::copy(WorkloadPath("demo"), dir_ / "alphabet");
  Subprocess outsider({dir_ / "alpha", "100"});
  const Arguments beside_alpha = {
      "sh", "-c", absl::StrCat(alpha_, " 1000 & exec \"$@\""), "sh"};
  const Recorded recorded = Record(
      {"--comm", "alpha," + long_name, "--", "sh", "-c",
       absl::StrCat(dir_ / long_name, " 0.3; ", dir_ / "alphabet", " 0.2")},
      kOwnPidNamespace + beside_alpha);
  EXPECT_GT(recorded.stacks.Count(kAlpha), 50U) << recorded;
  EXPECT_NEAR(recorded.stacks.Count(kBeta), 300, 90) << recorded;
  EXPECT_EQ(recorded.stacks.Count("compute"), 0U) << recorded;
}

TEST_F(Attach, ANameCountsForJustAsLongAsAProcessHasIt) {
  const Recorded recorded =
      Record({"--comm", "chosen", "--", WorkloadPath("thread_names"), "before",
              "chosen", "between-them", "chosen", "after"},
             kOwnPidNamespace);
  EXPECT_NEAR(recorded.stacks.Count("main;named_work"), 100, 30) << recorded;
  EXPECT_EQ(recorded.stacks.Count("chosen"), recorded.stacks.Total());
}

TEST_F(Attach, ANameCountsFromTheFirstMomentOfEachProcess) {
  const Recorded recorded =
      Record({"--comm", "system_calls", "-e", "syscalls:sys_enter_getppid",
              "--", "sh", "-c", "$0; $0; $0", WorkloadPath("system_calls")},
             kOwnPidNamespace);
  EXPECT_EQ(recorded.info["counters"]["taken"], 3 * 400) << recorded;
}

TEST_F(Attach, WaitsAreOfTheNamedProcessAlone) {
  Recorder recorder(
      {"--comm", "sleep", "--off-cpu", "--", "sh", "-c", "sleep 0.2; true"},
      kOwnPidNamespace);
  const Recorded recorded = recorder.Wait();
  const Folded waits = Folded::Export(recorder.path(), {"--metric", "off-cpu"});
  EXPECT_GT(waits.Matching("nanosleep").Total(), 190'000U) << waits;
  EXPECT_EQ(waits.Count("sleep"), waits.Total()) << waits;
  EXPECT_THAT(
      recorded.outcome.err,
      testing::ContainsRegex("On CPU: .*--metric cpu.*\n(.*\n)?Off CPU:"));
  EXPECT_THAT(Cairn({"report", "--metric", "cpu", recorder.path()}).out,
              testing::HasSubstr("\n--metric off-cpu shows the waits"));
}

class AttachToCgroup : public Attach {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    REQUIRE(cgroup_.exists(), "cgroup v2");
  }

  // For a shell script. It makes the cgroup, as a service manager would.
  std::string RunIn(const std::string& cgroup,
                    const std::string& command) const {
    const std::string folder = cgroup_.top() + "/" + cgroup;
    return absl::StrCat("mkdir -p ", folder, "; sh -c 'echo $$ >", folder,
                        "/cgroup.procs; exec ", command, "'; ");
  }

  TempCgroup cgroup_;
  // Other tests may be running, and have cgroups of their own.
  const std::string name_ = absl::StrCat("web", getpid());
  const std::string id_ =
      absl::StrCat(absl::Hex(getpid(), absl::kZeroPad8), std::string(56, 'c'));
};

TEST_F(AttachToCgroup, AUnitIsFollowedThroughARestart) {
  const std::string unit = "system.slice/" + name_ + ".service";
  const std::string folder = cgroup_.Add(unit);
  const Recorded recorded = Record(
      {"--unit", name_, "-F", "999", "--", "sh", "-c",
       absl::StrCat(
           RunIn(unit, alpha_ + " 0.2"), "rmdir ", folder, " || exit; ",
           RunIn(unit + "/below", alpha_ + " 0.2"),
           RunIn(unit + "2", beta_ + " 0.05"),
           RunIn("user.slice/user@1.service/" + unit, beta_ + " 0.05"))});
  EXPECT_NEAR(recorded.stacks.Count(kAlpha), 400, 110) << recorded;
  EXPECT_EQ(recorded.stacks.Count("beta"), 0U) << recorded;
}

TEST_F(AttachToCgroup, ATemplateHasAlsoItsLaterInstances) {
  const std::string start = "system.slice/system-web.slice/" + name_;
  cgroup_.Add(start + "@1.service");
  const Recorded recorded = Record(
      {"--unit", name_ + "@.service", "-F", "999", "--", "sh", "-c",
       absl::StrCat(RunIn(start + "@1.service", alpha_ + " 0.2"),
                    RunIn(start + "@2.service", beta_ + " 0.2"),
                    RunIn(start + ".service", WorkloadPath("demo") + " 0.1"))});
  EXPECT_NEAR(recorded.stacks.Share(kAlpha), 0.5, 0.15) << recorded;
  EXPECT_NEAR(recorded.stacks.Share(kBeta), 0.5, 0.15) << recorded;
  EXPECT_EQ(recorded.stacks.Count("demo"), 0U) << recorded;
}

TEST_F(AttachToCgroup, AContainerIsFoundByTheStartOfItsId) {
  const std::string container = "machine.slice/libpod-" + id_ + ".scope";
  const std::string monitor = "machine.slice/libpod-conmon-" + id_ + ".scope";
  cgroup_.Add(container);
  cgroup_.Add(monitor);
  const Recorded recorded =
      Record({"--container", id_.substr(0, 12), "-F", "999", "--", "sh", "-c",
              RunIn(container + "/container", alpha_ + " 0.2") +
                  RunIn(monitor, beta_ + " 0.05")});
  EXPECT_NEAR(recorded.stacks.Count(kAlpha), 200, 60) << recorded;
  EXPECT_EQ(recorded.stacks.Count("beta"), 0U) << recorded;
}

TEST_F(AttachToCgroup, WaitsAndCallsAreOfTheUnitAlone) {
  const std::string unit = name_ + ".service";
  cgroup_.Add(unit);
  Recorder waits({"--unit", unit, "--off-cpu", "--", "sh", "-c",
                  RunIn(unit, "sleep 0.2") +
                      RunIn("inner", beta_ + " 0 " + beta_ + " 0.05")});
  waits.Wait();
  const Folded waited = Folded::Export(waits.path(), {"--metric", "off-cpu"});
  EXPECT_GT(waited.Matching("nanosleep").Total(), 190'000U) << waited;
  EXPECT_EQ(waited.Count("beta"), 0U) << waited;

  const std::string program = dir_ / "system_calls";
  std::filesystem::copy(WorkloadPath("system_calls"), program);
  const Outcome calls =
      Cairn({"trace", "--unit", unit, program + ":ask_often", "--", "sh", "-c",
             RunIn(unit, program) + RunIn("inner", program)});
  EXPECT_THAT(calls.err, HasSubstr(" 1 call in")) << calls;
}

TEST_F(Attach, TheAgentTakesItsTargetFromItsConfigFile) {
  Subprocess family({beta_, "0", alpha_, "100"});
  ASSERT_TRUE(family.WaitForText("ready\nready"));
  Subprocess agent(
      {CairnPath(), "agent", "--config",
       dir_.Write("agent.conf",
                  absl::StrCat("children = true\npid = ", family.pid(),
                               "\nfreq = 499\ninterval = 0.2\ndir = ",
                               dir_ / "profiles"))});
  EXPECT_TRUE(Eventually([&] {
    const nlohmann::json info = InfoOf(dir_ / "profiles");
    return !info.is_null() && info["samples"] >= 100;
  })) << agent.err();
  agent.Signal(SIGTERM);
  EXPECT_EQ(agent.Wait().status, 0);
  EXPECT_GT(Folded::Export(dir_ / "profiles").Share(kAlpha), 0.9);
}

}  // namespace
}  // namespace cairn::test
