// The system's Python, in each mode of capture.

#include <algorithm>

#include "tests/kernel/off_cpu/waits.h"
#include "tests/kernel/trace/traced_calls.h"
#include "tests/support/python_truth.h"

namespace cairn::test {
namespace {

Arguments Truth(const Arguments& arguments) {
  return Arguments{kSystemPython, WorkloadPath("truth.py")} + arguments;
}

class Python : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }
};

TEST_F(Python, StacksAreThoseOfItsOwnTraceback) {
  const Recorded recorded = ExpectTrueStacks({kSystemPython});
  EXPECT_THAT(recorded.outcome.err, testing::HasSubstr("Language:"));
  EXPECT_GT(recorded.CompleteShare(), 0.97) << recorded;
  // Python, the C library and the kernel, in that order.
  EXPECT_GT(
      recorded.stacks.Matching(";spin;burn;.*clock_gettime;.*sys").Total(), 0)
      << recorded;
}

TEST_F(Python, FunctionsAtReusedAddressesKeepTheirNames) {
  ExpectTrueNamesAtReusedAddresses({kSystemPython});
}

TEST_F(Python, HalfBuiltChainsAreNeverShown) {
  ExpectNoHalfBuiltStacks({kSystemPython});
}

TEST_F(Python, AShortScriptIsNamedAfterItsExit) {
  ExpectNamesAfterExit({kSystemPython});
}

TEST_F(Python, ARunningProcessIsNamedFromItsFirstSample) {
  const Subprocess target(Truth({"100", "callbacks"}));
  ASSERT_TRUE(target.WaitForText("spin"));
  Recorder recorder({"-p", std::to_string(target.pid())});
  ASSERT_TRUE(recorder.WaitForSamples(100));
  const Recorded recorded = recorder.Interrupt();
  ExpectPrintedStacks(StacksWithLines(recorder.path()), target.out());
  EXPECT_EQ(recorded.stacks.Share("burn"), 1) << recorded;
}

TEST_F(Python, FramePointerWalksKeepThePythonStack) {
  Recorder recorder(Arguments{"--unwind", "fp", "--"} + Truth({"0.03"}));
  const Recorded recorded = recorder.Wait();
  ExpectPrintedStacks(StacksWithLines(recorder.path()), recorded.outcome.out);
}

// A hardware event has a ring for each CPU, even where the timer stands in.
TEST_F(Python, ADefinitionServesTheSamplesOfOtherCpusRings) {
  const std::string hops =
      "import os\n"
      "def work():\n"
      "  for i in range(600):\n"
      "    os.sched_setaffinity(0, {cpus[i % len(cpus)]})\n"
      "    exec(f'def f{i // 4}(): sum(range(40000))', globals()) if i % 4 == "
      "0 else 0\n"
      "    globals()[f'f{i // 4}']()\n"
      "cpus = sorted(os.sched_getaffinity(0))\n"
      "work()";
  const Recorded recorded =
      Record({"-e", "cycles", "--", kSystemPython, "-c", hops});
  EXPECT_GT(recorded.stacks.Matching(";work;f[0-9]+").Total(), 50U) << recorded;
  EXPECT_EQ(LanguageStacks(recorded.info, "unnamed"), 0U) << recorded;
  EXPECT_GT(recorded.CompleteShare(), 0.95) << recorded;
}

TEST_F(Python, RecursionIsCutAtTheGreatestDepth) {
  Recorder recorder(Arguments{"--max-depth", "100", "--"} +
                    Truth({"0.2", "recursion"}));
  const Recorded recorded = recorder.Wait();
  const Folded stacks =
      Folded::Export(recorder.path(), {"--frames", "language"}).With("burn");
  std::string kept = "[truncated];";
  for (int i = 0; i < 98; ++i) kept += "recursion;";
  EXPECT_EQ(stacks.Share(kept + "spin;burn"), 1) << stacks;
  EXPECT_GE(recorded.info.at("counters").at("language_stacks_truncated"),
            stacks.Total());
}

TEST_F(Python, NoRuntimesLeavesTheNativeStack) {
  const Recorded recorded =
      Record(Arguments{"--no-runtimes", "--"} + Truth({"0.3", "callbacks"}));
  EXPECT_EQ(recorded.stacks.Count("burn"), 0) << recorded;
  EXPECT_GT(recorded.stacks.Share("_PyEval_EvalFrameDefault"), 0.5) << recorded;
}

TEST_F(Python, WaitsHaveItsFrames) {
  const Waits waits = RecordWaits(Arguments{"--"} + Truth({"0.5", "rest"}));
  EXPECT_NEAR(waits.off_cpu.Matching(";<module>;rest;.*nanosleep").Total(), 5e5,
              1e5)
      << waits.off_cpu;
}

TEST_F(Python, AThreadThatNeverWakesHasItsFrames) {
  const Subprocess target(Truth({"1000", "rest"}));
  ASSERT_TRUE(target.WaitForText("resting"));
  const Waits waits =
      RecordWaits({"-p", std::to_string(target.pid()), "-d", "0.5"});
  EXPECT_GT(waits.off_cpu.Matching(";<module>;rest;.*nanosleep").Total(),
            0.95 * waits.duration_us())
      << waits.off_cpu;
}

TEST_F(Python, TracedCallsHaveItsFrames) {
  const std::vector<Json> calls =
      Calls(Cairn(Arguments{"trace", "--json", "libz:deflateEnd", "--"} +
                  Truth({"0.02", "pack"})));
  ASSERT_FALSE(calls.empty());
  for (const Json& call : calls) {
    const std::vector<std::string> stack = call.at("stack");
    const auto pack = std::ranges::find(stack, "pack");
    ASSERT_NE(pack, stack.end()) << call;
    EXPECT_EQ(pack[-1], "<module>") << call;
    EXPECT_EQ(stack.back(), "deflateEnd");
  }
}

}  // namespace
}  // namespace cairn::test
