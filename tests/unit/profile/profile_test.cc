#include "userspace/profile/profile.h"

#include <map>
#include <random>

#include "tests/support/expectations.h"

namespace cairn {
namespace {

TEST(Profile, AModuleIsItsBuildIdNotItsPath) {
  Profile profile;
  const auto intern = [&](const char* id, const char* path) {
    return profile.modules.Intern(
        {ModuleKind::kFile, {BuildIdKind::kGnu, id}, path});
  };
  EXPECT_EQ(intern("one", "/a"), intern("one", "/b"));
  EXPECT_NE(intern("one", "/a"), intern("two", "/a"));
}

TEST(Profile, IdsSurviveGrowth) {
  Profile profile;
  for (int round = 0; round < 2; ++round) {
    for (uint32_t i = 1; i < 1000; ++i) {
      ASSERT_EQ(profile.stacks.Intern({StackId(i - 1), FrameId(0)}),
                StackId(i));
    }
  }
  EXPECT_EQ(profile.FramesOf(StackId(999)).size(), 999U);
}

TEST(Profile, StacksInAnyOrderGetOneNumberEach) {
  std::mt19937 random(1);
  Profile profile;
  std::map<uint64_t, StackId> known;
  StackId last;
  for (int i = 0; i < 20'000; ++i) {
    const Stack stack = {
        random() % 4 == 0 ? StackId(random() % profile.stacks.size()) : last,
        FrameId(random() % 2)};
    const auto [entry, is_new] =
        known.try_emplace(stack.key(), StackId(profile.stacks.size()));
    ASSERT_EQ(profile.stacks.Insert(stack), std::pair(entry->second, is_new));
    last = entry->second;
  }
}

TEST(Profile, EqualSamplesAddUp) {
  Profile profile;
  const Sample timed{.cpu = 1, .time_ns = 5, .weight = 10};
  profile.AddSample(timed);
  profile.AddSample(timed.WithoutTime());
  profile.AddSample(timed.WithoutTime());
  EXPECT_THAT(std::vector(profile.samples.begin(), profile.samples.end()),
              testing::ElementsAre(timed, Sample{.count = 2, .weight = 20}));
}

TEST(Module, ConvertsThroughTheSegmentThatHoldsTheOffset) {
  const Segment segments[] = {{FileOffset(0), 0x600, ElfAddress(0)},
                              {FileOffset(0x600), 0x100, ElfAddress(0x1600)}};
  EXPECT_EQ(ToElfAddress(segments, FileOffset(0x610)), ElfAddress(0x1610));
  EXPECT_EQ(ToFileOffset(segments, ElfAddress(0x1610)), FileOffset(0x610));
  EXPECT_EQ(ToElfAddress(segments, FileOffset(0x700)), std::nullopt);
}

TEST(Profile, StacksThatWereAppendedAreFoundLater) {
  Profile profile;
  const Stack stacks[] = {{StackId(0), FrameId(7)},
                          {StackId(1), FrameId(8)},
                          {StackId(1), FrameId(9)}};
  for (const Stack& stack : stacks) profile.stacks.Append(stack);
  for (const uint32_t id : {3, 2, 1}) {
    EXPECT_EQ(profile.stacks.Intern(stacks[id - 1]), StackId(id));
  }
  EXPECT_EQ(profile.stacks.Intern({StackId(1), FrameId(7)}), StackId(4));
}

}  // namespace
}  // namespace cairn
