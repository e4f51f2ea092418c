// The system's Python with other people's code, with spoiled state, and beside
// cairn's other commands.

#include "absl/strings/str_cat.h"
#include "tests/interop/agent/receiver.h"
#include "tests/interop/agent/running_agent.h"
#include "tests/support/python_truth.h"

namespace cairn::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Python : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }
};

TEST_F(Python, NumpyIsCalledAndCallsBack) {
  const Recorded recorded = Record({"--", kSystemPython, "-c", R"(
import numpy
def order(): numpy.sort(numpy.random.rand(2000000))
def element(x): return sum(range(100))
def apply(): numpy.frompyfunc(element, 1, 1)(numpy.arange(200000))
order(); apply())"});
  EXPECT_GT(
      recorded.stacks.Matching(";order;(.*;)?sort;.*_multiarray_umath").Total(),
      20)
      << recorded;
  const Folded called = recorded.stacks.With("element");
  EXPECT_GT(called.Total(), 20) << recorded;
  EXPECT_EQ(called.Matching(";apply;.*_multiarray_umath.*;element").Total(),
            called.Total())
      << called;
}

TEST_F(Python, AnAsyncioTaskIsBelowItsLoop) {
  const Recorded recorded = Record({"--", kSystemPython, "-c", R"(
import asyncio
async def work():
    for _ in range(100): sum(range(100000)); await asyncio.sleep(0)
async def handle(): await work()
async def main(): await asyncio.gather(handle(), handle())
asyncio.run(main()))"});
  const Folded work = recorded.stacks.With("work");
  EXPECT_GT(work.Total(), 20) << recorded;
  EXPECT_EQ(
      work.Matching(";<module>;run;.*;Handle._run;.*;handle;work").Total(),
      work.Total())
      << work;
}

TEST_F(Python, AGreenletHasItsOwnStack) {
  Recorder recorder({"--", kSystemPython, "-c", R"(
from greenlet import greenlet
def work(): sum(range(100000))
def ping():
    for _ in range(100): work(); second.switch()
def pong():
    while True: work(); first.switch()
first, second = greenlet(ping), greenlet(pong)
first.switch())"});
  recorder.Wait();
  const Folded work =
      Folded::Export(recorder.path(), {"--frames", "language"}).With("work");
  EXPECT_NEAR(work.Share("python3;ping;work"), 0.5, 0.3) << work;
  EXPECT_EQ(work.Matching("^python3;p[io]ng;work$").Total(), work.Total());
}

TEST_F(Python, ForgedStateCostsOnlyItsOwnFrames) {
  Recorder recorder({"--", "sh", "-c", "$0 $1 & $0 $2 0.05 && wait $!",
                     kSystemPython, WorkloadPath("forger.py"),
                     WorkloadPath("truth.py")});
  const Recorded recorded = recorder.Wait();
  const Folded python = StacksWithLines(recorder.path());
  ExpectPrintedStacks(python, recorded.outcome.out);
  EXPECT_GT(recorded.CompleteShare(), 0.98) << recorded;

  const Folded threads = Folded::Export(
      recorder.path(), {"--frames", "language", "--lines", "--threads"});
  const auto expect = [&](const std::string& way, const std::string& regex) {
    const Folded stacks = threads.Matching("^[^;]*;" + way + ";");
    EXPECT_GT(stacks.Total(), 50) << way << threads;
    EXPECT_EQ(stacks.Matching(regex).Total(), stacks.Total()) << stacks;
  };
  expect("bytes_file", R"(;<module> \(forger.py:[0-9]+\);victim(;burn .*)?$)");
  expect("wild_lines", R"(;<module> \(forger.py:[0-9]+\);victim(;burn .*)?$)");
  expect("huge_name",
         R"(;<module> \(forger.py:[0-9]+\);\[unknown\](;burn .*)?$)");
  for (const char* way : {"cycle", "wild_caller", "bytes_caller"}) {
    expect(way, R"(;\[native\]$)");
  }
  EXPECT_GT(recorded.info.at("counters").at("language_stacks_broken"), 150);
  EXPECT_THAT(Cairn({"export", "-f", "speedscope", recorder.path()}).out,
              testing::AllOf(HasSubstr("victim"), Not(HasSubstr("SECRET"))));
}

TEST_F(Python, TheAgentKeepsAndPushesItsFrames) {
  const TempDir dir;
  const Receiver receiver;
  RunningAgent(absl::StrCat(kSystemPython, " ", WorkloadPath("truth.py"),
                            " 0.5 methods >", dir / "printed"),
               {"--push", receiver.Url(), "--dir", dir / "kept", "--interval",
                "1", "-F", "499"})
      .Wait();
  EXPECT_NEAR(receiver.Stacks().Share("<module>;methods;Cart.total;spin;burn"),
              0.33, 0.15)
      << receiver.Stacks();
  ExpectPrintedStacks(StacksWithLines(dir / "kept"), dir.Read("printed"));
}

TEST_F(Python, FunctionsMatchAcrossInstallations) {
  const TempDir dir;
  const auto record = [&](const std::string& host, const Arguments& scenes) {
    dir.Run(absl::StrCat("mkdir ", host, "; cp ", kSystemPython, " ",
                         WorkloadPath("truth.py"), " ", host));
    const Outcome outcome =
        Cairn(Arguments{"record", "-o", dir / (host + ".cairn"), "--",
                        dir / (host + "/python3"), dir / (host + "/truth.py"),
                        "0.3"} +
              scenes);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.out;
  };
  const std::string printed =
      record("a", {"callbacks"}) + record("b", {"callbacks", "names"});
  dir.Run(CairnPath() + " merge -o both.cairn a.cairn b.cairn");
  ExpectPrintedStacks(StacksWithLines(dir / "both.cairn"), printed);

  const std::string changes =
      dir.Run(CairnPath() + " diff --top 100 a.cairn b.cairn");
  EXPECT_THAT(changes, testing::ContainsRegex("new +café.py +größe"));
  EXPECT_THAT(changes, testing::ContainsRegex("shrank +truth.py +callbacks\n"));
}

}  // namespace
}  // namespace cairn::test
