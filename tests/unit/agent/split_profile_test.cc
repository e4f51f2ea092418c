// From a profile to push requests.

#include <set>

#include "absl/strings/str_cat.h"
#include "tests/support/expectations.h"
#include "tests/support/profile_sketch.h"
#include "tests/unit/agent/pushed_series.h"
#include "userspace/agent/push/protocol.h"
#include "userspace/base/clock.h"
#include "userspace/profile/views/display_names.h"
#include "userspace/profile/views/statistics.h"

namespace cairn::test {
namespace {

using testing::ElementsAre;
using testing::SizeIs;

std::vector<PushedSeries> SplitAndDecode(const Profile& profile,
                                         const PushLimits& limits = {}) {
  SplitProfile split(profile, limits);
  std::vector<std::string> bodies;
  for (const auto& [labels, samples] : split.series()) {
    for (const PushPart& part : split.PartsOf(labels)) {
      bodies.push_back(PyroscopeProtocol().encode(split, part).value());
    }
  }
  return Decode(bodies);
}

std::vector<std::string> FirstStackOf(const Profile& profile) {
  std::vector<std::string> names;
  for (const FrameId id : profile.FramesOf(profile.samples.begin()->stack)) {
    const Frame& frame = profile.frames[id];
    const SourceLines& lines = frame.names.lines;
    names.push_back(lines.empty() ? NameOfUnnamedFrame(profile, frame)
                                  : NameOfFunction(profile, lines[0].function));
  }
  return names;
}

TEST(SplitProfiles, SplitAtTheLimitsAndLoseNoSample) {
  ProfileSketch sketch;
  sketch.profile.info.start_unix_ns = UnixNanos();
  sketch.In("app");
  for (int i = 0; i < 1000; ++i) sketch.Run(absl::StrCat("main|f", i), 2);
  for (const PushLimits& limits : {PushLimits{.samples = 300},
                                   PushLimits{.usual_request_bytes = 20'000}}) {
    uint64_t samples = 0;
    std::set<int64_t> times;
    for (const PushedSeries& series : SplitAndDecode(sketch.profile, limits)) {
      EXPECT_EQ(series.profile.samples.size(), 250U);
      samples += ComputeStatistics(series.profile).samples;
      times.insert(series.profile.info.start_unix_ns);
    }
    EXPECT_EQ(samples, 2000U);
    EXPECT_THAT(times, SizeIs(4));
  }
}

TEST(SplitProfiles, KeepTheLeafOfADeepStackAndCutTextBetweenCharacters) {
  ProfileSketch sketch;
  sketch.profile.info.labels = {{"env", "prod"}};
  sketch.In("a\xff").Run("main|a|b|c|d|aüüüüüüüü", 1);
  sketch.In("b").Run("main|+1a2b", 1);
  const std::vector<PushedSeries> series =
      SplitAndDecode(sketch.profile, {.depth = 4, .text_bytes = 12});
  ASSERT_EQ(series.size(), 2U);
  EXPECT_EQ(series[0].labels, (LabelSet{{"__name__", "process_cpu"},
                                        {"env", "prod"},
                                        {"process", "a\uFFFD"},
                                        {"service_name", "a\uFFFD"}}));

  EXPECT_THAT(FirstStackOf(series[0].profile),
              ElementsAre("aüüüüü", "d", "c", "[truncated]"));
  EXPECT_THAT(FirstStackOf(series[1].profile),
              ElementsAre("app+0x1a2b", "main"));
  // The server gets that as a function's name.
  EXPECT_EQ(NameOfFunction(series[1].profile, FunctionId(0)), "app+0x1a2b");
}

TEST(SplitProfiles, HoldMixedStacks) {
  ProfileSketch sketch;
  sketch.In("app").Run("main|loop|py:a.py:f|+10|loop|py:a.py:g|+20", 1);
  EXPECT_THAT(FirstStackOf(SplitAndDecode(sketch.profile).at(0).profile),
              ElementsAre("app+0x20", "g", "f", "main"));
}

}  // namespace
}  // namespace cairn::test
