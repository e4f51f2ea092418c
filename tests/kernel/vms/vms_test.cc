// The system's JVM and Node, in each mode of capture.

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "tests/kernel/off_cpu/waits.h"
#include "tests/support/vm_truth.h"

namespace cairn::test {
namespace {

class Vms : public testing::TestWithParam<Vm> {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    REQUIRE(access(vm_.program.c_str(), X_OK) == 0,
            vm_.program + "; guests have it with --runtimes");
  }

  const Vm vm_ = GetParam();
  // An emulated machine takes long to warm up.
  const int seconds_ = getenv("CAIRN_EMULATED") != nullptr ? 8 : 1;
};

TEST_P(Vms, StacksAreThoseOfItsOwnStackTrace) {
  const Recorded recorded =
      ExpectTrueVmStacks(vm_, vm_.Truth({absl::StrCat(seconds_)}));
  EXPECT_THAT(recorded.outcome.err, testing::HasSubstr("Language:"));
  // The machine's own compiler, on its own thread.
  const Folded compiling = recorded.stacks.Matching(
      vm_.is_java ? "CompileBroker::compiler_thread_loop"
                  : "v8::internal::compiler::");
  EXPECT_GT(compiling.Total(), 2 * compiling.Count("[incomplete]")) << recorded;
}

TEST_P(Vms, NoNameIsWrongUnderChurn) {
  ExpectNoWrongNameUnderChurn(vm_, 3 * seconds_);
}

TEST_P(Vms, ARunningProcessIsNamed) {
  const Subprocess target(vm_.Truth({"1000"}));
  ASSERT_TRUE(target.WaitForText("\n\n"));
  Recorder recorder({"-p", std::to_string(target.pid())});
  ASSERT_TRUE(recorder.WaitForSamples(1000));
  recorder.Interrupt();
  ExpectPrintedVmStacks(recorder.path(), target.out());
}

TEST_P(Vms, NamesThatAreReadTooLateAreUnknownAndCounted) {
  // cairn learns the machine, and is then stopped for the rest of its life.
  const Recorded recorded =
      Record(Arguments{"--", "sh", "-c",
                       absl::StrCat("\"$@\" & sleep ", seconds_, "; ",
                                    kStopRecorder, "wait; kill -CONT $PPID"),
                       "sh"} +
             vm_.Churn(2.0 * seconds_));
  const Folded late = recorded.stacks.With("[unknown]");
  EXPECT_GT(late.Total(), 0) << recorded;
  EXPECT_GE(LanguageStacks(recorded.info, "unnamed") +
                LanguageStacks(recorded.info, "incomplete"),
            late.Total());
}

TEST_P(Vms, DeepStacksAreMarkedInEveryView) {
  Recorder recorder(Arguments{"--max-depth", "6", "--"} +
                    vm_.Truth({absl::StrCat(seconds_)}));
  recorder.Wait();
  for (const char* view : {"mixed", "language"}) {
    const Folded deep = Folded::Export(recorder.path(), {"--frames", view})
                            .With(vm_.Name("burn"));
    EXPECT_EQ(deep.Share("[truncated]"), 1) << deep;
  }
}

TEST_P(Vms, NoRuntimesLeavesTheNativeStack) {
  const Recorded recorded =
      Record(Arguments{"--no-runtimes", "--"} + vm_.Truth({"0.3"}));
  EXPECT_EQ(recorded.stacks.Count(vm_.Name("burn")), 0) << recorded;
  EXPECT_THAT(recorded.outcome.err, testing::HasSubstr("JIT frames of"));
}

TEST_P(Vms, WaitsHaveItsFrames) {
  const Waits waits = RecordWaits(Arguments{"--"} + vm_.Truth({"0.5", "rest"}));
  EXPECT_NEAR(
      waits.off_cpu.With(vm_.Name("rest")).Matching("pthread_cond").Total(),
      5e5, 1e5)
      << waits.off_cpu.With(vm_.Name("rest"));
}

TEST_P(Vms, AWaitThatOutlastsALateReaderHasItsFrames) {
  const TempDir dir;
  const Waits waits = RecordWaits(
      Arguments{"--", "sh", "-c",
                absl::StrCat(kStopRecorder, R"("$@" >$0 & )",
                             "until grep -qs resting $0; do sleep 0.1; done; "
                             "sleep 0.2; kill -CONT $PPID; wait"),
                dir / "printed"} +
      vm_.Truth({absl::StrCat(2 * seconds_), "rest"}));
  EXPECT_GT(waits.off_cpu.With(vm_.Name("rest")).Total(), 1e6 * seconds_)
      << waits.off_cpu.With("[unknown]");
}

TEST_P(Vms, AThreadThatNeverWakesHasItsFrames) {
  const Subprocess target(vm_.Truth({"1000", "rest"}));
  ASSERT_TRUE(target.WaitForText("resting"));
  const Waits waits =
      RecordWaits({"-p", std::to_string(target.pid()), "-d", "0.5"});
  const Folded resting = waits.off_cpu.With(vm_.Name("rest"));
  EXPECT_GT(resting.Total(), 0.9 * waits.duration_us()) << waits.off_cpu;
  EXPECT_EQ(resting.Count("[incomplete]"), 0) << resting;
}

INSTANTIATE_TEST_SUITE_P(System, Vms, testing::Values(Vm::Java(), Vm::Node()),
                         [](const testing::TestParamInfo<Vm>& info) {
                           return info.param.is_java ? "Java" : "Node";
                         });

}  // namespace
}  // namespace cairn::test
