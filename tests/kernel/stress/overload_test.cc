// Under strain, every sample is counted and no name is wrong. Recorder::Wait
// checks the count.

#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "tests/support/expectations.h"
#include "tests/support/recorder.h"
#include "userspace/base/file.h"
#include "userspace/capture/perf/cpu_set.h"

namespace cairn::test {
namespace {

// These two programs have the same addresses, so a mix-up would get a name.
Arguments Storm(const char* count, const char* seconds) {
  return {WorkloadPath("exec_storm"), count, seconds,
          WorkloadPath("alpha_fixed"), WorkloadPath("beta_fixed")};
}

void ExpectNoMixUp(const Recorded& recorded) {
  const Folded mixed = recorded.stacks.Matching("^beta.*alpha|^alpha.*beta");
  EXPECT_EQ(mixed.Total(), 0U) << mixed;
}

Arguments Limited(const std::string& limit) {
  return {"sh", "-c", "ulimit " + limit + " && exec \"$@\"", "sh"};
}

TEST(Overload, FiftyThousandDistinctStacks) {
  REQUIRE_ROOT();
  // The kernel lowers its limit once a PMU's interrupts have been slow.
  int limit = 0;
  std::ifstream("/proc/sys/kernel/perf_event_max_sample_rate") >> limit;
  const int hertz = std::min(20'000, limit / 2);
  // Even under emulation, it leaves each stack before the next sample.
  const Recorded recorded =
      Record({"-F", absl::StrCat(hertz), "--", WorkloadPath("many_stacks"),
              "1000000", absl::StrCat(60'000.0 / hertz), "1000"});
  EXPECT_EQ(recorded.info["lost"], 0);
  EXPECT_GT(recorded.stacks.stacks().size(), recorded.stacks.Total() * 0.8);
  EXPECT_GT(recorded.stacks.Total(), 30'000U);
  EXPECT_GT(recorded.stacks.Share("main;zero"), 0.95);
}

TEST(Overload, TwoThousandThreadsWithFewDescriptors) {
  REQUIRE_ROOT();
  const Recorded recorded = Record(
      {"--", WorkloadPath("many_threads"), "2000", "2"}, Limited("-n 1024"));
  EXPECT_EQ(recorded.info["lost"], 0);
  EXPECT_GT(recorded.stacks.Count("thread_work"), 1500U) << recorded;
}

TEST(Overload, AStoppedRecorderCountsWhatItsRingDropped) {
  REQUIRE_ROOT();
  Subprocess target({WorkloadPath("recursion"), "900", "100"});
  ASSERT_TRUE(target.WaitForText("ready"));
  Recorder recorder({"-p", std::to_string(target.pid()), "--ring-size", "1"});
  ASSERT_TRUE(recorder.WaitForSamples(1));
  recorder.process().Signal(SIGSTOP);
  // The ring holds 140 of these samples. A second recorder tells the time.
  Recorder witness({"-p", std::to_string(target.pid())});
  ASSERT_TRUE(witness.WaitForSamples(500));
  recorder.process().Signal(SIGCONT);
  const Recorded recorded = recorder.Interrupt();
  EXPECT_GT(recorded.info["lost_by_cause"]["ring_full"], 200);
  EXPECT_THAT(recorded.outcome.err, testing::ContainsRegex("Lost: .*ring"));
  EXPECT_GT(recorded.stacks.Share("recurse;bottom"), 0.95) << recorded;
  EXPECT_GT(witness.Interrupt().stacks.Share("main;recurse"), 0.95);
}

TEST(Overload, LostMappingRecordsCostNamesAndNeverGiveWrongOnes) {
  REQUIRE_ROOT();
  // The recorder stays stopped through a flood of mappings and then a storm.
  const Recorded recorded = Record(
      Arguments{"--", "sh", "-c",
                absl::StrCat(kStopRecorder, WorkloadPath("many_mappings"),
                             " 30000 0; \"$@\"; kill -CONT $PPID; exec ",
                             WorkloadPath("demo"), " 0.5"),
                "sh"} +
      Storm("20", "0.01"));
  EXPECT_GT(recorded.info["counters"]["mapping_losses"], 0);
  EXPECT_GT(recorded.Stopped("mappings_lost"), 0U) << recorded;
  EXPECT_GT(recorded.stacks.Count("main;compute"), 100U) << recorded;
  ExpectNoMixUp(recorded);
}

TEST(Overload, LostMappingRecordsSpareAProcessThatMappedNothing) {
  REQUIRE_ROOT();
  const Subprocess quiet({WorkloadPath("recursion"), "5", "100"});
  // It comes back to the same libraries at the same address, unseen.
  const Subprocess busy({WorkloadPath("plugin_host"), "10000",
                         WorkloadPath("alpha_plugin.so"), "0.01",
                         WorkloadPath("beta_plugin.so"), "0.01"});
  ASSERT_TRUE(quiet.WaitForText("ready"));
  const Arguments both = {"-p", absl::StrCat(quiet.pid(), ",", busy.pid())};
  Recorder recorder(both);
  ASSERT_TRUE(recorder.WaitForSamples(100));
  recorder.process().Signal(SIGSTOP);
  for (const int cpu : AllowedCpus({static_cast<uint32_t>(busy.pid())})) {
    Execute({"taskset", "-c", absl::StrCat(cpu), WorkloadPath("many_mappings"),
             "10000", "0"});
  }
  Recorder witness(both);
  ASSERT_TRUE(witness.WaitForSamples(400));
  recorder.process().Signal(SIGCONT);
  const Recorded recorded = recorder.Interrupt();
  ASSERT_GT(recorded.info["counters"]["mapping_losses"], 0);
  EXPECT_GT(recorded.stacks.Matching("^plugin_host;.*unknown").Total(), 50U)
      << recorded;
  // See mapping_stamp in bpf/stacks.h.
  if (ReadFile("/sys/kernel/btf/vmlinux")
              ->find(std::string("\0mm_lock_seq\0", 13)) == std::string::npos &&
      recorded.info["properties"]["arch"] != "x86_64") {
    GTEST_SKIP() << "this kernel does not tell who has changed a mapping";
  }
  EXPECT_GT(recorded.stacks.Matching("^recursion;").Share("main;recurse"), 0.99)
      << recorded;
}

TEST(Overload, HundredsOfHotLibrariesInEachOfSeveralProcesses) {
  REQUIRE_ROOT();
  const TempDir dir;
  Arguments crowd = {WorkloadPath("crowd"), "2", "300", "0"};
  for (int i = 0; i < 320; ++i) {
    crowd.push_back(dir / absl::StrCat(i, ".so"));
    std::filesystem::copy(
        WorkloadPath(i % 2 == 0 ? "hop_small.so" : "hop_large.so"),
        crowd.back());
  }
  Recorder recorder(Arguments{"--"} + crowd);
  ASSERT_TRUE(recorder.WaitForSamples(2000));
  const Recorded recorded = recorder.Interrupt();
  EXPECT_EQ(recorded.stacks.With("spin").Share("main;hop;hop;hop;hop;spin"), 1)
      << recorded;
  // Each process has 80 stacks.
  EXPECT_LT(recorded.info["counters"]["stack_copies"], 500);
}

TEST(Overload, AnExecStormThatReusesOnePid) {
  REQUIRE_ROOT();
  const Recorded recorded =
      Record(Arguments{"-F", "9999", "--", "env", "SAME_PID=500"} +
                 Storm("400", "0.001"),
             kOwnPidNamespace);
  EXPECT_GT(recorded.stacks.Count("main;alpha_outer;alpha_work"), 1000U);
  EXPECT_GT(recorded.stacks.Count("main;beta_outer;beta_work"), 1000U);
  ExpectNoMixUp(recorded);
}

TEST(Overload, MoreBinariesThanDescriptors) {
  REQUIRE_ROOT();
  const TempDir dir;
  Arguments storm = {"--", WorkloadPath("exec_storm"), "100", "0.01"};
  // Each copy gets a build ID of its own.
  const Recorded plain = Record({"--", WorkloadPath("alpha"), "0.05"});

  std::string image = *ReadFile(WorkloadPath("alpha"));
  const size_t id = image.find(
      absl::HexStringToBytes(plain.BuildIdsOf(WorkloadPath("alpha")).at(0)));
  for (char i = 0; i < 100; ++i) {
    image[id] = i;
    storm.push_back(dir.Write(absl::StrCat("copy", int{i}), image));
    chmod(storm.back().c_str(), 0700);
  }
  const Recorded recorded = Record(storm, Limited("-n 64"));
  EXPECT_GT(recorded.info["modules"].size(), 90U);
  EXPECT_GT(recorded.stacks.Count("main;alpha_outer;alpha_work"), 800U)
      << recorded;
}

TEST(Overload, AMemoryLimitEndsInAnErrorOrAProfile) {
  REQUIRE_ROOT();
  std::set<int> statuses;
  for (const char* kilobytes : {"24000", "32000", "48000", "400000"}) {
    Recorder recorder({"--", WorkloadPath("alpha"), "0.1"},
                      Limited(absl::StrCat("-v ", kilobytes)));
    const Outcome outcome = recorder.process().Wait();
    statuses.insert(outcome.status);
    if (outcome.status == 0) {
      EXPECT_GT(Folded::Export(recorder.path()).Count("alpha_work"), 40U);
    } else {
      EXPECT_THAT(outcome.err, testing::ContainsRegex("memory|map"))
          << kilobytes;
    }
  }
  statuses.erase(127);  // The dynamic loader's own refusal.
  EXPECT_THAT(statuses, testing::ElementsAre(0, 1));
}

TEST(HostileTarget, SixtyThousandMappings) {
  REQUIRE_ROOT();
  const Arguments program = {WorkloadPath("many_mappings"), "60000"};
  const Recorded launched = Record(Arguments{"--"} + program + Arguments{"1"});
  EXPECT_GT(launched.stacks.Count("main;after_mapping"), 300U) << launched;

  Subprocess target(program + Arguments{"100"});
  ASSERT_TRUE(target.WaitForText("ready"));
  Recorder attached({"-p", std::to_string(target.pid())});
  ASSERT_TRUE(attached.WaitForSamples(100));
  EXPECT_GT(attached.Interrupt().stacks.Share("main;after_mapping"), 0.9);
}

TEST(HostileTarget, AFifoOrASymlinkInPlaceOfItsBinary) {
  REQUIRE_ROOT();
  const TempDir dir;
  // The recorder sees these processes only after they and their files are gone.
  const Recorded recorded = Record(
      {"--", "sh", "-c",
       absl::StrCat("cd ", dir.path(), " || exit; ", kStopRecorder,
                    "for name in a b; do cp ", WorkloadPath("alpha_no_id"),
                    " $name; ./$name 0.1; rm $name; ", "done; mkfifo a; ln -s ",
                    WorkloadPath("beta_no_id"), " b; kill -CONT $PPID")});
  EXPECT_GT(recorded.stacks.Matching("^[ab];.*[ab]\\+0x").Total(), 100U)
      << recorded;
  EXPECT_EQ(recorded.stacks.Matching("beta").Total(), 0U) << recorded;
}

TEST(HostileTarget, ALibraryThatShrinksOrIsRewrittenInPlace) {
  REQUIRE_ROOT();
  const TempDir dir;
  for (const char* rewrite : {": >", "cat \"$1\" >"}) {
    const Recorded recorded = Record(
        {"--", "sh", "-c",
         absl::StrCat("cp ", WorkloadPath("alpha_plugin.so"), " ",
                      dir / "lib.so", "; ", WorkloadPath("plugin_host"), " 1 ",
                      dir / "lib.so", " 0.3; ", rewrite, dir / "lib.so"),
         "sh", WorkloadPath("beta_plugin.so")});
    EXPECT_GT(
        recorded.stacks.Matching(";main;(plugin_run|lib.so\\+0x)").Total(),
        150U)
        << recorded;
    EXPECT_EQ(recorded.stacks.Count("beta_work"), 0U) << recorded;
  }
}

}  // namespace
}  // namespace cairn::test
