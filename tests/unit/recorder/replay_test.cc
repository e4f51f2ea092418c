#include "tests/unit/recorder/replay.h"

#include <sys/fsuid.h>

#include <filesystem>
#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "tests/support/expectations.h"
#include "tests/support/raw_bytes.h"
#include "userspace/formats/raw/reader.h"
#include "userspace/profile/merge/merge.h"
#include "userspace/profile/views/statistics.h"
#include "userspace/query/tables/summary.h"
#include "userspace/recorder/pipeline.h"
#include "userspace/symbolize/symbolizer.h"

namespace cairn::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;
using testing::StartsWith;

constexpr uint32_t kPid = 100;
constexpr int kLongChain = 320;

class Replaying : public testing::Test {
 protected:
  Replaying() {
    Copy("snapshot", "snapshot");
    Copy("hop_small.so", "small.so");
    Copy("hop_large.so", "large.so");
  }

  std::string Copy(const std::string& workload, const std::string& name) {
    std::filesystem::copy(WorkloadPath(workload), files_ / name);
    return files_ / name;
  }

  // A chain through many libraries. They are copies of `workload`, so a profile
  // has them all under one name.
  std::string LongChain(const std::string& workload) {
    std::vector<std::string> paths;
    paths.reserve(kLongChain);
    for (int i = 0; i < kLongChain; ++i)
      paths.push_back(Copy(workload, absl::StrCat(i, ".so")));
    return absl::StrJoin(paths, ",");
  }

  // The process kPid has the mappings of the one at `present`.
  void Begin(const std::vector<std::string>& chains, size_t present = 0) {
    snapshots_ = Snapshot::Take(files_ / "snapshot", chains);
    replay_.AddProcess(kPid, snapshots_.at(present));
  }

  void Start() { ASSERT_OK(pipeline_.Start()); }

  // The samples since the last call: each one's stop reason, and then the files
  // of ours that its frames are in, from the root.
  std::vector<std::string> Pump() {
    pipeline_.Pump(0);
    const Profile& profile = pipeline_.profile();
    std::vector<std::string> stacks;
    for (const Sample& sample : std::exchange(samples_, {})) {
      std::string files;
      for (const FrameId frame : profile.FramesOf(sample.stack)) {
        const Module& module = profile.modules[profile.frames[frame].module];
        if (module.path.starts_with(files_.path()))
          files.insert(0, absl::StrCat(" ", module.basename()));
      }
      stacks.push_back(
          absl::StrCat(StopReasonName(sample.stop_reason), ":", files));
    }
    return stacks;
  }

  std::vector<std::string> SampleOnce(size_t snapshot = 0,
                                      uint32_t pid = kPid) {
    replay_.Sample(pid, snapshots_.at(snapshot));
    return Pump();
  }

  uint64_t StackCopies() {
    return pipeline_.profile().info.Get(Counter::kStackCopies);
  }

  Profile Finish() {
    pipeline_.Stop();
    Recording recording = pipeline_.Cut();
    Symbolizer({}).Symbolize(recording.profile, recording.origins);
    return std::move(recording.profile);
  }

  // Of the profile as it comes back from a file and a merge.
  std::string Summary() {
    Merger merger(MergeThreads::kByName);
    EXPECT_OK(merger.Add(ReadRawProfile(RawBytes(Finish())).value().profile));
    const Profile profile = std::move(merger).Finish();
    return FormatTable(SummaryRows(profile, ComputeStatistics(profile)), 0);
  }

  const TempDir files_;
  const TempDir proc_;
  std::vector<Snapshot> snapshots_;
  std::vector<Sample> samples_;
  Replay replay_{proc_, /*cpus=*/512, /*hertz=*/999};
  Pipeline pipeline_{
      replay_,
      replay_.host(),
      {.on_sample = [this](const Sample& sample, const SampleEvent&) {
        samples_.push_back(sample);
      }}};
};

// The first two are _start and main.
constexpr char kThroughSmall[] =
    "complete: snapshot snapshot small.so snapshot";
constexpr char kThroughLarge[] =
    "complete: snapshot snapshot large.so snapshot";

TEST_F(Replaying, TheFirstSampleIsFinishedFromACopyAndTeachesTheNext) {
  Begin({files_ / "small.so"});
  Start();
  EXPECT_THAT(SampleOnce(), ElementsAre(kThroughSmall));
  EXPECT_THAT(SampleOnce(), ElementsAre(kThroughSmall));
  EXPECT_EQ(StackCopies(), 1);

  const Profile profile = Finish();
  ASSERT_EQ(profile.samples.size(), 1);
  std::string names;
  for (const FrameId frame : profile.FramesOf(profile.samples.begin()->stack)) {
    for (const SourceLine& line : profile.frames[frame].names.lines) {
      absl::StrAppend(&names,
                      profile.text(profile.functions[line.function].name), " ");
    }
  }
  EXPECT_THAT(names, AllOf(StartsWith("take_snapshot hop main "),
                           testing::EndsWith(" _start ")));
}

TEST_F(Replaying, WithoutRoomForACopyEachSampleTeachesOneRuleMore) {
  Begin({files_ / "small.so"});
  Start();
  std::vector<std::string> stacks;
  for (int i = 0; i < 8; ++i) {
    replay_.Sample(kPid, snapshots_[0], {.has_room_for_copy = false});
    stacks.push_back(Pump().at(0));
  }
  EXPECT_EQ(stacks[0], "rule_not_loaded: snapshot");
  EXPECT_EQ(stacks[1], "rule_not_loaded: small.so snapshot");
  EXPECT_EQ(stacks[7], kThroughSmall);
  EXPECT_EQ(StackCopies(), 0);
}

TEST_F(Replaying, AWalkByAReplacedLibrarysRuleIsCutThere) {
  Begin({files_ / "small.so", "unload", files_ / "large.so"});
  Start();
  EXPECT_THAT(SampleOnce(0), ElementsAre(kThroughSmall));
  replay_.Sample(kPid, snapshots_[0]);
  replay_.Remap(kPid, snapshots_[1]);
  replay_.Sample(kPid, snapshots_[1]);
  EXPECT_THAT(Pump(),
              ElementsAre(kThroughSmall, "stale_rule: large.so snapshot"));
  EXPECT_THAT(SampleOnce(1), ElementsAre(kThroughLarge));
}

TEST_F(Replaying, HundredsOfHotLibrariesNeedOneCopy) {
  Begin({LongChain("hop_large.so")});
  Start();
  for (int i = 0; i < 3; ++i) {
    const std::string stack = SampleOnce().at(0);
    EXPECT_THAT(stack, StartsWith("complete:"));
    EXPECT_EQ(std::ranges::count(stack, ' '), kLongChain + 3);
  }
  EXPECT_EQ(StackCopies(), 1);
}

TEST_F(Replaying, ANewProcessNeedsNoCopyForAFileThatOthersHaveRun) {
  Begin({files_ / "small.so", files_ / "large.so"}, 1);
  Start();
  replay_.Fork(kPid, kPid + 1);
  for (const uint32_t pid : {kPid, kPid + 1}) {
    EXPECT_THAT(SampleOnce(0, pid), ElementsAre(kThroughSmall));
    EXPECT_THAT(SampleOnce(1, pid), ElementsAre(kThroughLarge));
  }
  EXPECT_EQ(StackCopies(), 3);
}

TEST_F(Replaying, ALossOfEventsSparesTheProcessesThatMappedNothing) {
  constexpr uint32_t kQuiet = kPid + 1;
  Begin({files_ / "small.so", "unload", files_ / "large.so"});
  replay_.AddProcess(kQuiet, snapshots_[0]);
  Start();
  for (const uint32_t pid : {kPid, kQuiet}) SampleOnce(0, pid);
  // The quiet one's stacks would suffer if it were read again.
  std::filesystem::remove_all(replay_.PathOf(kQuiet, "task"));

  // Afterwards nothing shows that another library has been there.
  replay_.LoseEvents();
  replay_.Remap(kPid, snapshots_[1]);
  replay_.Sample(kPid, snapshots_[1]);
  replay_.Sample(kQuiet, snapshots_[0]);
  replay_.Remap(kPid, snapshots_[0]);
  replay_.KeepEvents();
  EXPECT_THAT(Pump(), ElementsAre("mappings_lost:", kThroughSmall));
  for (const uint32_t pid : {kPid, kQuiet}) {
    EXPECT_THAT(SampleOnce(0, pid), ElementsAre(kThroughSmall));
  }
}

TEST_F(Replaying, AProcessThatWasNotReadAtTheStartIsAtItsFirstSampleOrFork) {
  Begin({files_ / "small.so"});
  for (const uint32_t pid : {kPid + 1, kPid + 2})
    replay_.AddProcess(pid, snapshots_[0]);
  Pipeline lazy(replay_, replay_.host(), {.most_mappings_at_start = 1});
  ASSERT_OK(lazy.Start());
  // The youngest was read at the start, and the child through its parent.
  replay_.Fork(kPid + 1, kPid + 3);
  for (const uint32_t pid : {kPid, kPid + 2, kPid + 3})
    replay_.Sample(pid, snapshots_[0]);
  for (const uint32_t pid : {kPid + 2, kPid + 3}) replay_.Exit(pid);
  const Profile& profile = lazy.profile();
  ASSERT_EQ(profile.samples.size(), 3);
  for (const Sample& sample : profile.samples) {
    EXPECT_EQ(sample.stop_reason, CAIRN_STOP_COMPLETE);
  }
}

TEST_F(Replaying, AProcessWhoseExitWasLostIsForgottenAllTheSame) {
  Begin({files_ / "small.so"});
  Start();
  SampleOnce();
  replay_.LoseEvents();
  replay_.Exit(kPid);
  replay_.KeepEvents();
  for (int second = 0; second < 20; ++second) {
    replay_.Sleep(kNanosPerSecond);
    Pump();
  }
  EXPECT_FALSE(replay_.HasTable(kPid));
}

TEST_F(Replaying, AFileThatIsGoneStopsTheWalkAndSaysWhy) {
  Begin({files_ / "small.so"});
  std::filesystem::remove(files_ / "small.so");
  Start();
  for (int i = 0; i < 2; ++i) {
    EXPECT_THAT(SampleOnce(),
                ElementsAre("file_unavailable: small.so snapshot"));
  }
  EXPECT_EQ(StackCopies(), 1);
  EXPECT_THAT(Summary(),
              AllOf(HasSubstr("No rules:  small.so: the file was deleted"),
                    HasSubstr("No names:  small.so: the file was deleted")));
}

TEST_F(Replaying, AFileThatMayNotBeReadHasAnotherCure) {
  Begin({files_ / "small.so"});
  files_.Run("chmod -R a+rX . " + proc_.path() + "; chmod 0 small.so");
  // Root may read anything, until it opens files as someone else.
  const int user = setfsuid(65534);
  const absl::Cleanup restore = [&] { setfsuid(user); };
  Start();
  EXPECT_THAT(SampleOnce(), ElementsAre("file_unavailable: small.so snapshot"));
  EXPECT_THAT(Summary(), AllOf(HasSubstr("small.so: permission"),
                               HasSubstr("run with sudo")));
}

TEST_F(Replaying, WhenRulesRunOutTheyAreLearnedAgain) {
  Begin({files_ / "small.so", Copy("many_rules.so", "many.so"),
         files_ / "large.so"},
        2);
  replay_.Fork(kPid, kPid + 1);
  Start();
  EXPECT_THAT(SampleOnce(0, kPid + 1), ElementsAre(kThroughSmall));
  EXPECT_THAT(SampleOnce(1),
              ElementsAre(StartsWith("complete: snapshot snapshot many.so")));
  ASSERT_EQ(replay_.rule_count(), CAIRN_RULES - 1);

  // The first finds no room. The second was walked as the rules were being
  // cleared, for all that can be told.
  replay_.Sample(kPid, snapshots_[2]);
  replay_.Sample(kPid + 1, snapshots_[0]);
  EXPECT_THAT(Pump(), ElementsAre(kThroughLarge, "stale_rule: snapshot"));
  EXPECT_LT(replay_.rule_count(), 100);
  EXPECT_THAT(SampleOnce(0, kPid + 1), ElementsAre(kThroughSmall));
  const uint64_t copies = StackCopies();
  EXPECT_THAT(SampleOnce(0, kPid + 1), ElementsAre(kThroughSmall));
  EXPECT_THAT(SampleOnce(2), ElementsAre(kThroughLarge));
  EXPECT_EQ(StackCopies(), copies);
}

TEST_F(Replaying, ThousandsOfProcessesOn512CpusNeedOneCopyEach) {
  constexpr uint32_t kProcesses = 2000;
  Begin({files_ / "small.so"});
  Start();
  for (uint32_t i = 1; i <= kProcesses; ++i) replay_.Fork(kPid, kPid + i);
  for (const uint32_t round : {0, 1}) {
    for (uint32_t i = 1; i <= kProcesses; ++i) {
      replay_.Sample(kPid + i, snapshots_[0],
                     {.cpu = static_cast<uint16_t>((i + round) % 512)});
    }
    EXPECT_THAT(Pump(), AllOf(SizeIs(kProcesses), Each(kThroughSmall)));
  }
  EXPECT_EQ(StackCopies(), kProcesses);
}

TEST_F(Replaying, AProcessKeepsItsStackPastItsExitAndThenLosesItsTable) {
  Begin({files_ / "small.so"});
  Start();
  replay_.Sample(kPid, snapshots_[0]);
  replay_.Exit(kPid);
  EXPECT_THAT(Pump(), ElementsAre(kThroughSmall));
  for (int second = 0; second < 2; ++second) {
    replay_.Sleep(kNanosPerSecond);
    Pump();
  }
  EXPECT_FALSE(replay_.HasTable(kPid));
}

TEST_F(Replaying, ASampleThatVanishesUnbalancesItsOwnProfile) {
  Begin({files_ / "small.so"});
  Start();
  // Taken, stored and lost, of a profile that is cut while sampling goes on.
  const auto cut = [&] {
    const Profile profile = pipeline_.Cut().profile;
    const Statistics statistics = ComputeStatistics(profile);
    return std::vector{profile.info.Get(Counter::kTaken), statistics.samples,
                       statistics.lost};
  };
  replay_.Sample(kPid, snapshots_[0]);
  replay_.Lose(LossCause::kRingFull);
  EXPECT_THAT(cut(), ElementsAre(2, 1, 1));
  replay_.Sample(kPid, snapshots_[0]);
  replay_.Lose(std::nullopt);
  EXPECT_THAT(cut(), ElementsAre(2, 1, 0));
  replay_.Sample(kPid, snapshots_[0]);
  EXPECT_THAT(cut(), ElementsAre(1, 1, 0));
}

}  // namespace
}  // namespace cairn::test
