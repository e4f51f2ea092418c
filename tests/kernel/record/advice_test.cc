// What a recording says when it has not got what was meant.

#include "absl/strings/str_cat.h"
#include "tests/support/expectations.h"
#include "tests/support/recorder.h"
#include "tests/support/temp_cgroup.h"

namespace cairn::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class Diagnosis : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }

  static void ExpectAdvice(const Recorded& recorded, const std::string& why,
                           const std::string& cure) {
    EXPECT_THAT(recorded.outcome.err,
                ContainsRegex("Why: [^\n]*" + why + "[^\n]*\nTry: .*" + cure));
    EXPECT_THAT(recorded.outcome.err, Not(HasSubstr("Next:")));
  }

  const std::string alpha_ = WorkloadPath("alpha");
};

TEST_F(Diagnosis, AnIdleParentWithABusyChild) {
  const TempDir dir;
  const std::string script =
      "(echo ready; until [ -e $1 ]; do sleep 0.1; done; $0 0.3; echo done; "
      "sleep 1000); true";
  Subprocess family({"sh", "-c", script, alpha_, dir / "go"});
  ASSERT_TRUE(family.WaitForText("ready"));
  Recorder recorder({"-p", absl::StrCat(family.pid())});
  ASSERT_TRUE(recorder.WaitForSamples(0));
  dir.Write("go", "");
  ASSERT_TRUE(family.WaitForText("done"));
  ExpectAdvice(recorder.Interrupt(), "child process.* used", "--children");
}

TEST_F(Diagnosis, ATargetThatSleptThoughItHasChildren) {
  Subprocess family({"sh", "-c", "sleep 1000 & echo ready; wait"});
  ASSERT_TRUE(family.WaitForText("ready"));
  ExpectAdvice(Record({"-p", absl::StrCat(family.pid()), "-d", "0.2"}), "slept",
               "--off-cpu");
}

TEST_F(Diagnosis, ARunThatIsTooShortForTheRate) {
  ExpectAdvice(Record({"-F", "1", "--", alpha_, "0.05"}), "too short for 1 Hz",
               "raise -F");
}

TEST_F(Diagnosis, ANameThatNoProcessHas) {
  const Recorded recorded =
      Record({"--comm", "carin", "-d", "0.1"}, kOwnPidNamespace);
  EXPECT_THAT(recorded.outcome.err, HasSubstr("; waiting"));
  ExpectAdvice(recorded, "no process is named 'carin'", "--comm 'cairn'");
}

TEST_F(Diagnosis, AnEmptyCgroup) {
  const TempCgroup cgroup;
  REQUIRE(cgroup.exists(), "cgroup v2");
  ExpectAdvice(Record({"--cgroup", cgroup.top(), "-d", "0.1"}), "is empty",
               "/proc/PID/cgroup");
}

TEST_F(Diagnosis, CpusThatTheTargetDoesNotUse) {
  REQUIRE(sysconf(_SC_NPROCESSORS_ONLN) > 1, "two CPUs");
  Subprocess bound({"taskset", "1", alpha_, "100"});
  ASSERT_TRUE(bound.WaitForText("ready"));
  ExpectAdvice(
      Record({"-p", absl::StrCat(bound.pid()), "-C", "1", "-d", "0.1"}),
      "bound to CPU 0", "-C 0");
}

TEST_F(Diagnosis, AnotherUsersProcess) {
  Subprocess roots({alpha_, "100"});
  ExpectAdvice(
      Record({"-p", absl::StrCat(roots.pid()), "--user", "54321", "-d", "0.1"}),
      "user 54321", "leave out --user");
}

TEST_F(Diagnosis, AnEventThatNeverFired) {
  ExpectAdvice(Record({"-e", "emulation-faults", "--", "true"}),
               "emulation-faults never fired", "longer");
}

TEST(Habits, PerfsFlagsAndAForeignEndingGetAWordAndStillWork) {
  REQUIRE_ROOT();
  const TempDir dir;
  const std::string file = dir / "x.jfr";
  const Outcome recorded = Cairn({"record", "-g", "--call-graph", "dwarf", "-o",
                                  file, WorkloadPath("alpha"), "0.1"});
  EXPECT_THAT(recorded.err, HasSubstr("-g is not needed"));
  EXPECT_THAT(recorded.err, HasSubstr("--call-graph is not needed"));
  EXPECT_THAT(recorded.err, HasSubstr("x.jfr will be a raw profile"));
  const Outcome report = Cairn({"report", "-i", file});
  EXPECT_THAT(report.err, HasSubstr("-i is not needed"));
  EXPECT_THAT(report.out, HasSubstr("alpha_work"));
  EXPECT_EQ(Cairn({"annotate", "-i", file, "--asm", "alpha_work"}).status, 0);
}

TEST(Habits, AWrongTargetGetsOneLine) {
  for (const auto& [flags, error] :
       std::vector<std::pair<Arguments, std::string>>{
           {{"-p", "-d", "1"}, "-p got no PID"},
           {{"-p", "nginx"}, "--comm takes a name"},
           {{"--children", "true"}, "--children needs -p"},
           {{"--comm", "a,"}, "no empty name"},
           {{"--unit", ""}, "--unit needs"},
           {{"--container", ""}, "--container needs"},
           {{"--unit", "a", "--container", "b"}, "only one of"},
           {{"-e", "cycles:u", "true"}, "use -e cycles"}}) {
    const Outcome outcome =
        Execute(Arguments{CairnPath(), "record", "-o", "/dev/null"} + flags);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err,
                testing::MatchesRegex("cairn: [^\n]*" + error + "[^\n]*\n"));
  }
}

}  // namespace
}  // namespace cairn::test
