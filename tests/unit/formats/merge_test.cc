#include "userspace/profile/merge/merge.h"

#include <map>
#include <string>
#include <vector>

#include "tests/support/expectations.h"
#include "tests/unit/formats/test_profiles.h"

namespace cairn::test {
namespace {

using ::testing::HasSubstr;

// One process, with ten samples in one frame.
struct OneFrame {
  Profile Build() const {
    Profile profile;
    profile.info.period = period;
    profile.info.labels = {{"host", host}, {"env", "prod"}};
    const ModuleId module = profile.modules.Intern(
        {kind, {BuildIdKind::kGnu, build}, path, segments, "", fingerprint});
    const FrameId frame =
        name.empty() ? profile.frames.Intern({module, FileOffset(offset)})
                     : AddNamedFrame(profile, module, offset, name);
    profile.AddSample({.thread = profile.threads.Intern(
                           {pid, pid, profile.InternString(process)}),
                       .stack = AddStack(profile, {frame}),
                       .count = 10,
                       .weight = 10 * period});
    return profile;
  }

  ModuleKind kind = ModuleKind::kFile;
  std::string build = "1";
  std::string path = "/bin/app";
  uint64_t offset = 0x10;
  std::string name = "work";
  std::string process = "app";
  uint32_t pid = 7;
  uint64_t period = 1'000;
  std::string host = "a";
  std::vector<Segment> segments;
  Fingerprint fingerprint;
};

Profile MergedFrames(const OneFrame& a, const OneFrame& b,
                     MergeThreads threads = MergeThreads::kByName) {
  return Merged({a.Build(), b.Build()}, threads);
}

using CountAndWeight = std::pair<uint64_t, uint64_t>;
std::map<SampleKind, CountAndWeight> TotalsOf(const std::vector<Profile>& all) {
  std::map<SampleKind, CountAndWeight> totals;
  for (const Profile& profile : all) {
    for (const Sample& sample : profile.samples) {
      totals[sample.kind].first += sample.count;
      totals[sample.kind].second += sample.weight;
    }
  }
  return totals;
}

TEST(Merge, IsCommutativeAndAssociativeByteForByteAndKeepsTotals) {
  for (uint32_t seed = 0; seed < 30; seed += 3) {
    SCOPED_TRACE(seed);
    const Profile a = RandomProfile(seed);
    const Profile b = RandomProfile(seed + 1);
    const Profile c = RandomProfile(seed + 2);
    const Profile sum = Merged({a, b, c});
    EXPECT_EQ(TotalsOf({sum}), TotalsOf({a, b, c}));
    const std::string bytes = RawBytes(sum);
    EXPECT_TRUE(RawBytes(Merged({c, a, b})) == bytes);
    EXPECT_TRUE(RawBytes(Merged({b, a, c})) == bytes);
    EXPECT_TRUE(RawBytes(Merged({Merged({a, b}), c})) == bytes);
    EXPECT_TRUE(RawBytes(Merged({a, Merged({c, b})})) == bytes);
    EXPECT_TRUE(RawBytes(Merged({sum})) == bytes);
    EXPECT_TRUE(RawBytes(Merged({a, b, c}, MergeThreads::kKeepApart)) ==
                RawBytes(Merged({c, b, a}, MergeThreads::kKeepApart)));
  }
}

TEST(Merge, GoesByBuildIdAndOffsetWhateverThePathHostOrPid) {
  const Profile sum =
      MergedFrames({}, {.path = "/opt/app", .pid = 8, .host = "b"});
  EXPECT_EQ(sum.modules.size(), 1);
  EXPECT_EQ(sum.samples.size(), 1);
  EXPECT_EQ(FoldedText(sum), "app;work 20\n");
  EXPECT_THAT(sum.info.labels,
              testing::ElementsAre(testing::Pair("env", "prod")));
}

TEST(Merge, KeepsBuildsApart) {
  const Profile sum = MergedFrames({}, {.build = "2", .name = "other"});
  EXPECT_EQ(sum.modules.size(), 2);
  EXPECT_EQ(FoldedText(sum), "app;other 10\napp;work 10\n");
}

constexpr Fingerprint kStripped = {.layout = 1, .code = 2};
constexpr Fingerprint kUnstripped = {1, 2, 30, 4};
constexpr Fingerprint kRenamed = {1, 2, 30, 5};

TEST(Merge, KeepsFilesThatShareABuildIdApart) {
  for (const Fingerprint& other : {kRenamed, {1, 9}, {9, 2}}) {
    const Profile sum = MergedFrames({.fingerprint = kUnstripped},
                                     {.name = "other", .fingerprint = other});
    ASSERT_OK_AND_ASSIGN(const Profile read, Import(RawBytes(sum)));
    EXPECT_EQ(FoldedText(Merged({read, read})), "app;other 20\napp;work 20\n");
  }
}

TEST(Merge, KeepsThemApartWithoutFingerprintsWhereItCan) {
  const auto code_at = [](uint64_t offset) {
    return std::vector<Segment>{{FileOffset(offset), 64, ElfAddress(0), true}};
  };
  EXPECT_EQ(FoldedText(MergedFrames({.segments = code_at(0)},
                                    {.name = "moved", .segments = code_at(8)})),
            "app;moved 10\napp;work 10\n");
  EXPECT_EQ(FoldedText(MergedFrames({.build = "redacted"},
                                    {.build = "redacted", .name = "other"})),
            "app;other 10\napp;work 10\n");
}

TEST(Merge, JoinsAStrippedCopyUnlessItMayBeEitherOfTwoBuilds) {
  const Profile named = OneFrame{.fingerprint = kUnstripped}.Build();
  const Profile rival = OneFrame{.name = "x", .fingerprint = kRenamed}.Build();
  for (const Fingerprint& less : {kStripped, Fingerprint()}) {
    const Profile bare = OneFrame{.name = "", .fingerprint = less}.Build();
    const Profile sum = Merged({bare, named});
    ASSERT_EQ(sum.modules.size(), 1);
    EXPECT_EQ(sum.modules[ModuleId(0)].fingerprint, kUnstripped);
    EXPECT_EQ(FoldedText(sum), "app;work 20\n");

    const Profile three = Merged({bare, named, rival});
    EXPECT_EQ(FoldedText(three), "app;app+0x10 10\napp;work 10\napp;x 10\n");
    EXPECT_TRUE(RawBytes(Merged({rival, bare, named})) == RawBytes(three));
  }
}

TEST(Merge, NamesAFrameFromWhicheverInputCould) {
  EXPECT_EQ(FoldedText(MergedFrames({.name = ""}, {})), "app;work 20\n");
  EXPECT_EQ(FoldedText(MergedFrames({}, {.name = ""})), "app;work 20\n");
}

TEST(Merge, JoinsJitCodeByName) {
  const Profile sum =
      MergedFrames({.kind = ModuleKind::kJit},
                   {.kind = ModuleKind::kJit, .build = "2", .offset = 0x99});
  EXPECT_EQ(sum.frames.size(), 1);
  EXPECT_EQ(FoldedText(sum, {.annotate = true}), "app;work_[j] 20\n");
}

TEST(Merge, WeighsRatesByTime) {
  const Profile sum =
      MergedFrames({}, {.offset = 0x20, .name = "slow", .period = 10'000});
  EXPECT_EQ(TotalsOf({sum})[SampleKind::kCpu], CountAndWeight(20, 110'000));
  EXPECT_EQ(FoldedText(sum), "app;slow 100\napp;work 10\n");
}

TEST(Merge, KeepsAPidOnlyWhereItIsTheOnlyOne) {
  EXPECT_EQ(MergedFrames({}, {}).threads[ThreadId(0)].pid, 7);
  EXPECT_EQ(MergedFrames({}, {.pid = 8}).threads[ThreadId(0)].pid, 0);
  EXPECT_EQ(
      FoldedText(MergedFrames({.process = ""}, {.process = "", .pid = 8})),
      "[unnamed];work 20\n");
  EXPECT_EQ(
      MergedFrames({}, {.pid = 8}, MergeThreads::kKeepApart).threads.size(), 2);
  EXPECT_EQ(
      MergedFrames({}, {.host = "b"}, MergeThreads::kKeepApart).threads.size(),
      2);
}

TEST(Merge, RefusesOtherEventsAndOverflowWithoutChange) {
  Merger merger(MergeThreads::kByName);
  ASSERT_OK(merger.Add(OneFrame().Build()));
  Profile faults = OneFrame().Build();
  faults.info.event = "page-faults";
  faults.info.event_unit = "count";
  EXPECT_THAT(merger.Add(faults).message(), HasSubstr("page-faults"));
  Profile heavy = OneFrame().Build();
  heavy.AddSample({.count = INT64_MAX - 10});
  EXPECT_THAT(merger.Add(heavy).message(), HasSubstr("limit"));
  ASSERT_OK(merger.Add(*Import("app;work 5\n")));

  const Profile sum = std::move(merger).Finish();
  EXPECT_EQ(sum.info.event, "cpu-clock");
  EXPECT_EQ(FoldedText(sum), "app;work 15\n");
}

}  // namespace
}  // namespace cairn::test
