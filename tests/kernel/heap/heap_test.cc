// record --alloc, with the system's own allocator.

#include <cmath>
#include <csignal>
#include <filesystem>

#include "absl/strings/str_split.h"
#include "tests/support/expectations.h"
#include "tests/support/heap_truth.h"

namespace cairn::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class Alloc : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }

  const std::string program_ = WorkloadPath("allocator");
};

// Of every tool, through a mount that no other process sees.
std::string DefinedUprobes() {
  const TempDir folder;
  return Execute({"unshare", "-m", "sh", "-c",
                  "mount -t tracefs none $0 && cat $0/uprobe_events",
                  folder.path()})
      .out;
}

TEST_F(Alloc, EachFunctionOfTheFamilyCountsOnce) {
  ExpectMallocFamily({program_, "family"});
}

TEST_F(Alloc, AStaticProgramCountsFromItsFirstCall) {
  ExpectMallocFamily({WorkloadPath("allocator_static"), "family"});
}

TEST_F(Alloc, ExceptionsAndLongjmpSurvive) {
  ExpectOperators({WorkloadPath("operators")});
}

TEST_F(Alloc, EstimatesAreWithinTheirSamplingError) {
  constexpr double kRounds = 30'000;
  constexpr double kInterval = 512 << 10;
  Recorder recorder({"--alloc", "--", program_, "mix", "30000"});
  const Heap heap(recorder.Wait(), recorder.path());
  const Folded objects =
      Folded::Export(recorder.path(), {"--metric", "alloc-objects"});
  for (const auto& [function, size] :
       {std::pair("leak_little", 1 << 10), std::pair("churn_small", 3 << 10),
        std::pair("churn_large", 60 << 10)}) {
    const double bytes = kRounds * size;
    const double error = 5 * std::sqrt(bytes * kInterval);
    EXPECT_NEAR(heap.alloc.Count(std::string("main;mix;") + function), bytes,
                error)
        << heap.alloc;
    EXPECT_NEAR(objects.Count(function), kRounds, error / size) << objects;
  }
  EXPECT_EQ(heap.live.Count("leak_little"), heap.alloc.Count("leak_little"));
  EXPECT_EQ(heap.live.Count("leak_much"), 3 << 20);
  EXPECT_EQ(heap.live.Matching("churn").Total(), 0) << heap.live;
  // Only the sampled ones are stored.
  EXPECT_LT(heap.info["samples_by_kind"]["alloc"],
            2 * kRounds * (64 << 10) / kInterval);
  EXPECT_NEAR(heap.info["counters"]["heap_calls"].get<double>(), 5 * kRounds,
              100);
  EXPECT_THAT(heap.outcome.err,
              ContainsRegex("Cost: +150,... calls .* trapped"));
  EXPECT_THAT(Cairn({"report", "--metric", "live", recorder.path()}).out,
              ContainsRegex("FUNCTION\n[^\n]* MB +allocator +leak_little\n"));
}

TEST_F(Alloc, AFullTableIsACountedLossAndNoLeak) {
  const Heap heap = RecordHeap({"--alloc-interval", "1", "--ring-size", "256",
                                "--", program_, "hoard", "280000"});
  EXPECT_NEAR(heap.info["lost_by_cause"].value("heap_table_full", 0),
              280'000 - (1 << 18), 100)
      << heap;
  EXPECT_EQ(heap.alloc.Count("hoard"), 280'000 * 16);
  EXPECT_EQ(heap.live.Count("hoard"), 0) << heap.live;
  EXPECT_THAT(heap.outcome.err, HasSubstr("raise --alloc-interval"));
}

// A child's copy of its parent's leaks is no leak of its own.
TEST_F(Alloc, FollowsARunningProcessAndTheChildrenOfItsThreads) {
  Subprocess target({program_, "until-told"});
  ASSERT_TRUE(target.WaitForText("ready"));
  const Heap heap = RecordHeap({"--alloc-interval", "1", "-d", "1.5", "-p",
                                std::to_string(target.pid())});
  const double rounds = heap.alloc.Count("leak_little") / 1024.0;
  EXPECT_GT(rounds, 10) << heap.alloc;
  EXPECT_EQ(heap.live.Count("leak_until_told;leak_little"), rounds * 1024)
      << heap.live;
  EXPECT_NEAR(heap.live.Count("leak_until_told;leak_much") / double{3 << 20},
              rounds, 1)
      << heap.live;
  EXPECT_LE(heap.live.Count("churn_small"), 3 << 10) << heap.live;
}

TEST_F(Alloc, ThreadsCannotUseUpTheDescriptors) {
  Subprocess target({program_, "until-told", "300"});
  ASSERT_TRUE(target.WaitForText("ready"));
  Recorder recorder({"--alloc", "--alloc-interval", "1", "-d", "0.5", "-p",
                     std::to_string(target.pid())},
                    {"sh", "-c", "ulimit -n 256 && exec \"$@\"", "sh"});
  const Heap heap(recorder.Wait(), recorder.path());
  EXPECT_GT(heap.live.Count("leak_until_told;leak_little"), 0) << heap;
  EXPECT_THAT(heap.outcome.err, Not(HasSubstr("Too many")));
}

TEST_F(Alloc, AProbedFileThatIsMappedAsDataHasNoBreakpoints) {
  const Heap heap =
      RecordHeap({"--", WorkloadPath("allocator_static"), "map-self"});
  EXPECT_EQ(heap.outcome.out, "same\n");
  EXPECT_GT(heap.alloc.Count("map_self"), 512 << 10) << heap.alloc;
}

TEST_F(Alloc, FindsATargetByItsName) {
  const TempDir folder;
  const std::string name = "heap" + std::to_string(getpid());
  std::filesystem::copy_file(program_, folder / name);
  Recorder recorder({"--alloc", "--comm", name});
  ASSERT_TRUE(recorder.WaitForSamples(0));
  const Subprocess target({folder / name, "until-told"});
  EXPECT_TRUE(Eventually([&] {
    return Cairn(
               {"export", "-f", "folded", "--metric", "alloc", recorder.path()})
               .out.find("leak_much") != std::string::npos;
  }));
  recorder.Interrupt();
}

// A trace of a function in libc has the same duty.
TEST_F(Alloc, OnlyTheTargetTrapsAndItOutlivesCairn) {
  const TempDir folder;
  for (const Arguments& command :
       {Arguments{"record", "--alloc"}, Arguments{"trace", "libc:malloc"}}) {
    Subprocess bystander({program_, "until-told"});
    Subprocess target({program_, "until-told"});
    ASSERT_TRUE(bystander.WaitForText("ready") && target.WaitForText("ready"));
    Subprocess cairn(Arguments{CairnPath()} + command +
                     Arguments{"-o", folder / "profile.cairn", "-p",
                               std::to_string(target.pid())});
    ASSERT_TRUE(Eventually([&] { return HasBreakpoints(target.pid()); }))
        << cairn.err();
    ASSERT_TRUE(
        Eventually([&] { return !folder.Read("profile.cairn").empty(); }));
    Subprocess latecomer({program_, "until-told"});
    ASSERT_TRUE(latecomer.WaitForText("ready"));
    EXPECT_FALSE(HasBreakpoints(bystander.pid()));
    EXPECT_FALSE(HasBreakpoints(latecomer.pid()));

    cairn.Signal(SIGKILL);
    cairn.Wait();
    EXPECT_TRUE(Eventually([&] { return !HasBreakpoints(target.pid()); }));
    target.Signal(SIGTERM);
    EXPECT_EQ(target.Wait().status, 0);
    std::filesystem::remove(folder / "profile.cairn");
  }
}

TEST_F(Alloc, LeavesNoProbeDefinedEvenIfKilled) {
  const TempDir folder;
  Subprocess cairn({CairnPath(), "record", "--alloc", "-o",
                    folder / "profile.cairn", "--",
                    WorkloadPath("allocator_static"), "until-told"});
  ASSERT_TRUE(cairn.WaitForText("ready"));
  const std::string group = "cairn_probes_" + std::to_string(cairn.pid()) + "_";
  EXPECT_THAT(DefinedUprobes(), HasSubstr(group));
  kill(-cairn.pid(), SIGKILL);
  EXPECT_TRUE(Eventually(
      [&] { return DefinedUprobes().find(group) == std::string::npos; }));
}

// Each run ends by removing the definitions that nobody uses.
TEST_F(Alloc, ARunThatEndsLeavesAnothersProbesAlone) {
  Subprocess target({program_, "until-told"});
  ASSERT_TRUE(target.WaitForText("ready"));
  Recorder recorder({"--alloc", "-p", std::to_string(target.pid())});
  ASSERT_TRUE(recorder.WaitForSamples(0));
  const std::string group =
      "cairn_probes_" + std::to_string(recorder.process().pid()) + "_";
  const auto probes = [&] {
    const std::vector<std::string> parts =
        absl::StrSplit(DefinedUprobes(), group);
    return parts.size() - 1;
  };
  const size_t before = probes();
  EXPECT_GT(before, 10);
  RecordHeap({"--", program_, "mix", "1"});
  EXPECT_EQ(probes(), before);
  recorder.Interrupt();
  EXPECT_EQ(probes(), 0);
}

// The shell may be static, so a first run shows cairn the allocator.
TEST_F(Alloc, ACommandGoesOnWhileCairnIsStopped) {
  const Heap heap =
      RecordHeap({"--", "sh", "-c",
                  "$0 family; sleep 1; " + kStopRecorder +
                      "for i in 1 2 3; do $0 mix 1; done; kill -CONT $PPID",
                  program_});
  EXPECT_EQ(heap.live.Count("leak_much"), 3 * (3 << 20)) << heap.live;
}

TEST_F(Alloc, RefusesWhatWouldSlowTheWholeHost) {
  for (const auto& [flags, message] :
       {std::pair<Arguments, const char*>({"--alloc", "-d", "1"},
                                          "every process"),
        {{"--alloc", "-a", "--", "true"}, "every process"},
        {{"--alloc-interval", "64", "--", "true"}, "needs --alloc"},
        {{"--alloc", "--alloc-interval", "0", "--", "true"},
         "must be from 1"}}) {
    const Outcome outcome =
        Execute(kOwnPidNamespace + Arguments{CairnPath(), "record"} + flags);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace cairn::test
