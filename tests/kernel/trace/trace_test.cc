#include <algorithm>
#include <csignal>
#include <filesystem>
#include <regex>

#include "tests/kernel/trace/traced_calls.h"
#include "tests/support/folded.h"
#include "tests/support/paths.h"
#include "tests/support/recorder.h"
#include "tests/support/temp_cgroup.h"

namespace cairn::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class Trace : public testing::Test {
 protected:
  // For some targets a probe stops every process that runs the file, so each
  // test has a copy.
  void SetUp() override {
    REQUIRE_ROOT();
    std::filesystem::copy_file(WorkloadPath("traced"), program_);
  }

  Outcome Run(const Arguments& flags, const std::string& function,
              const Arguments& arguments = {}) {
    return Cairn(Arguments{"trace"} + flags +
                 Arguments{program_ + ":" + function, "--", program_} +
                 arguments);
  }

  TempDir folder_;
  const std::string program_ = folder_ / "traced";
};

TEST_F(Trace, GeneratedSignaturesAreExact) {
  for (const char* name : {"signatures_c", "signatures_cxx"}) {
    std::filesystem::copy_file(WorkloadPath(name), folder_ / name);
    EXPECT_EQ(TraceSignatures(folder_ / name, {"--float-args"}).exact, 40);
  }
}

TEST_F(Trace, ReportsEachCallWithItsStackAndNoGuessedFloat) {
  const Outcome outcome = Run({"--json"}, "draw");
  const std::vector<Json> calls = Calls(outcome);
  ASSERT_EQ(calls.size(), 4) << outcome;
  EXPECT_EQ(calls[1]["args"]["n"], 8);
  EXPECT_EQ(calls[1]["args"]["p"]["x"], 1);
  EXPECT_EQ(calls[1]["pid"], calls[1]["tid"]);
  EXPECT_LT(calls[0]["time_ns"], calls[1]["time_ns"]);
  EXPECT_THAT(calls[0]["stack"].dump(),
              ContainsRegex(R"(^\["_start",.*,"main","left","draw"\]$)"));
  EXPECT_EQ(calls[3]["stack"].end()[-2], "right");

  const Outcome floats = Run({"--json"}, "twice", {"threads", "1", "3"});
  ASSERT_EQ(Calls(floats).size(), 3) << floats;
  EXPECT_EQ(Calls(floats)[2]["args"], R"({"half":null,"whole":2})"_json);
  EXPECT_THAT(floats.err, HasSubstr("--float-args"));
  EXPECT_EQ(floats.err.find("--float-args"), floats.err.rfind("--float-args"));
}

TEST_F(Trace, PrintsTextAsADebuggerDoes) {
  EXPECT_THAT(
      Run({}, "join").out,
      HasSubstr("join(a={first = 1, second = -2}, b={first = 3, second "
                "= 1}, mode=READ | WRITE, letter=113 'q')\n    main\n"));
}

TEST_F(Trace, ReadsBoundedStringsEvenFromUntouchedPages) {
  const Arguments arguments = {"strings", folder_ / "pages"};
  Json texts;
  for (const Json& call : Calls(Run({"--json"}, "say", arguments))) {
    texts.push_back(call["args"]["text"]);
  }
  EXPECT_EQ(texts, Json({"untouched", nullptr, "0x0", "tab\t \"café\" \x1b[2J",
                         std::string(256, 'x') + "..."}));
  EXPECT_THAT(Run({}, "say", arguments).out,
              HasSubstr(R"("tab\t \"café\" \033[2J")"));
}

TEST_F(Trace, FloatsAreExactInEveryThread) {
  const std::vector<Json> calls =
      Calls(Run({"--json", "--float-args"}, "twice", {"threads", "8", "100"}));
  EXPECT_EQ(calls.size(), 800);
  for (const Json& call : calls) {
    ASSERT_EQ(call["args"]["half"], call["args"]["whole"].get<int>() + 0.5);
  }
}

TEST_F(Trace, TargetSurvivesWhenCairnIsKilled) {
  Subprocess target({program_, "until", folder_ / "stop"});
  ASSERT_TRUE(target.WaitForText("running"));
  for (int round = 0; round < 2; ++round) {
    Subprocess cairn({CairnPath(), "trace", "--float-args", "-p",
                      std::to_string(target.pid()), "traced:twice"});
    ASSERT_TRUE(cairn.WaitForText("half=0.5")) << cairn.err();
    cairn.Signal(SIGKILL);
    cairn.Wait();
  }
  folder_.Write("stop", "");
  EXPECT_EQ(target.Wait().status, 0);
}

TEST_F(Trace, FollowsDescendantsAndNobodyElse) {
  Subprocess bystander({program_, "until", folder_ / "stop"});
  ASSERT_TRUE(bystander.WaitForText("running"));
  EXPECT_EQ(Calls(Run({"--json"}, "twice", {"threads", "1", "5"})).size(), 5);
  const std::vector<Json> calls = Calls(Run({"--json"}, "draw", {"fork"}));
  ASSERT_EQ(calls.size(), 2);
  EXPECT_NE(calls[0]["pid"], calls[1]["pid"]);
}

// At a context switch, the kernel may swap the perf events of related tasks.
TEST_F(Trace, AProcessKeepsItsProbesWhenItsChildrenEnd) {
  const Outcome outcome = Cairn(
      {"trace", "--json", program_ + ":twice", "--", "taskset", "1", "sh", "-c",
       R"((for i in 1 2 3 4 5 6 7 8; do ( ($0 threads 1 1; :); exec $0 threads 1 2); done); :)",
       program_});
  EXPECT_EQ(Calls(outcome).size(), 24) << outcome;
}

TEST_F(Trace, TakesACgroupWithItsSubtree) {
  const TempCgroup cgroup;
  REQUIRE(cgroup.exists(), "cgroup v2");
  const std::string& top = cgroup.top();
  const Outcome outcome = Cairn(
      {"trace", "--json", "--cgroup", top, program_ + ":twice", "--", "sh",
       "-c", "$0 threads 1 2; echo $$ >$1/inner/cgroup.procs; $0 threads 1 3",
       program_, top});
  EXPECT_EQ(Calls(outcome).size(), 3) << outcome;
}

TEST_F(Trace, StopsAfterSoManyCalls) {
  EXPECT_EQ(
      Calls(Run({"--json", "-n", "3"}, "twice", {"until", folder_ / "never"}))
          .size(),
      3);
}

TEST_F(Trace, CountsCallsPerStackInAFile) {
  const std::string profile = folder_ / "calls.cairn";
  const Outcome outcome = Run({"-o", profile}, "draw");
  ASSERT_EQ(outcome.status, 0) << outcome;
  const Folded folded = Folded::Export(profile, {"--metric", "calls"});
  EXPECT_EQ(folded.Count("main;left;draw"), 3) << folded;
  EXPECT_EQ(folded.Count("main;right;draw"), 1) << folded;
  EXPECT_EQ(Run({"-o", folder_ / "calls.html"}, "draw").status, 0);
  EXPECT_THAT(folder_.Read("calls.html"), HasSubstr("<html"));
}

TEST_F(Trace, JsonLinesAreNotMixedWithTheCommandsText) {
  const Outcome outcome = Cairn({"trace", program_ + ":draw", "--json", "sh",
                                 "-c", "printf partial; " + program_});
  EXPECT_EQ(Calls(outcome).size(), 4) << outcome;
  EXPECT_THAT(outcome.out, testing::StartsWith("{"));
  EXPECT_THAT(outcome.err, HasSubstr("partial"));
  EXPECT_THAT(Cairn({"trace", "-o", folder_ / "calls.jsonl", program_ + ":draw",
                     "--", program_})
                  .err,
              HasSubstr("add --json"));
}

TEST_F(Trace, CountsCallsThatAreLost) {
  constexpr uint64_t kCalls = 6000;
  // The command stops cairn, so that the ring fills.
  const Outcome outcome = Cairn(
      {"trace", "--json", "--ring-size", "1", program_ + ":twice", "--", "sh",
       "-c", kStopRecorder + program_ + " threads 4 1500; kill -CONT $PPID"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  std::smatch match;
  ASSERT_TRUE(std::regex_search(outcome.err, match,
                                std::regex("Lost: +([0-9]+),([0-9]+) ")))
      << outcome.err;
  const uint64_t lost = std::stoull(match.str(1) + match.str(2));
  EXPECT_EQ(std::ranges::count(outcome.out, '\n') + lost, kCalls)
      << outcome.err;
}

TEST_F(Trace, SaysWhyAFunctionCannotBeTraced) {
  for (const auto& [function, cause] :
       {std::pair{"drwa", "candidates: draw"}, {"vanished", "inlined"}}) {
    const Outcome outcome = Run({}, function);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
  EXPECT_EQ(Cairn({"trace", program_}).status, 2);
  EXPECT_THAT(Cairn({"trace", "/no/such:f"}).err, HasSubstr("/no/such"));
}

}  // namespace
}  // namespace cairn::test
