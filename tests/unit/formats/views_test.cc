#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "tests/support/expectations.h"
#include "tests/support/profile_sketch.h"
#include "userspace/formats/folded/reader.h"
#include "userspace/formats/folded/writer.h"
#include "userspace/formats/html/html_writer.h"
#include "userspace/formats/html/page_rows.h"
#include "userspace/formats/speedscope_writer.h"
#include "userspace/formats/svg_writer.h"
#include "userspace/profile/views/filter.h"

namespace cairn::test {
namespace {

std::string Shown(decltype(WriteFolded) write, const Profile& profile,
                  const View& view = {}) {
  StringSink sink;
  EXPECT_OK(write(profile, view, sink));
  return sink.bytes();
}

std::string AsFolded(const ProfileSketch& sketch, const View& view = {},
                     const Filter& filter = {}) {
  Profile profile = sketch.profile;
  ApplyFilter(filter, profile);
  return Shown(WriteFolded, profile, view);
}

TEST(FoldedView, SpellsEveryKindOfFrame) {
  ProfileSketch sketch;
  sketch.In(1, 2, "app", "io")
      .Run("main@3^tiny@8|+1a2b|j:script|k:sys_read|k:+0", 4)
      .Run("deep", 2, kNoTime, CAIRN_STOP_DEPTH_LIMIT)
      .Run("deep", 1, kNoTime, CAIRN_STOP_BAD_FRAME);
  const Filter only_main = {.focus = {"^main$"}};
  EXPECT_EQ(AsFolded(sketch),
            "app;[incomplete];deep 1\n"
            "app;[truncated];deep 2\n"
            "app;main;tiny;app+0x1a2b;script;sys_read;[kernel] 4\n");
  EXPECT_EQ(AsFolded(sketch, {.threads = true, .annotate = true}, only_main),
            "app;io;main;tiny_[i];app+0x1a2b;script_[j];sys_read_[k];[kernel]_["
            "k] 4\n");
  EXPECT_THAT(AsFolded(sketch, {.lines = true}, only_main),
              testing::StartsWith("app;main (app.c:3);tiny (app.c:8);app+"));
  EXPECT_THAT(AsFolded(sketch, {}, {.focus = {"tiny"}, .drop_inlined = true}),
              testing::StartsWith("app;main;app+0x1a2b;"));
  EXPECT_EQ(AsFolded(sketch, {}, {.ignore = {"0x1a", "truncated"}}),
            "app;[incomplete];deep 1\n");
}

TEST(FoldedView, AnyNameIsOneFrameOfValidText) {
  ProfileSketch sketch;
  sketch.In(1, 1, "a;b\nc", "").Run("f::<[u8; 2]>", 1).Run("f::<[u8: 2]>", 1);
  sketch.In(2, 2, "caf\xc3", "worker 2").Run("", 1).Run("f", 1);
  EXPECT_EQ(AsFolded(sketch, {.threads = true}),
            "a:b c;[unnamed];f::<[u8: 2]> 2\n"
            "caf\uFFFD;worker 2;f 1\n"
            "caf\uFFFD;worker_2 1\n");
}

TEST(FoldedView, MixedRatesAreWeightedByTime) {
  ProfileSketch sketch;
  sketch.In("fast").Run("f", 1000);
  sketch.profile.info.period *= 10;
  sketch.In("slow").Run("f", 100);
  EXPECT_EQ(AsFolded(sketch), "fast;f 1000\nslow;f 1000\n");
  EXPECT_EQ(AsFolded(sketch, {}, {.comms = {"slow"}}), "slow;f 100\n");
}

TEST(FoldedView, EachMetricHasItsUnit) {
  ProfileSketch sketch;
  sketch.In("p")
      .Wait("a", SampleKind::kBlocked, 1400)
      .Wait("a", SampleKind::kRunnable, 2000)
      .Wait("b", SampleKind::kBlocked, 1400);
  EXPECT_EQ(AsFolded(sketch), "p;a 3\np;b 2\n");
  EXPECT_EQ(AsFolded(sketch, {.states = true}),
            "p;a;[blocked] 1\np;a;[runnable] 2\np;b;[blocked] 2\n");
  sketch.Run("a", 2).Add("c",
                         {.kind = SampleKind::kCall, .count = 7, .weight = 7});
  EXPECT_EQ(AsFolded(sketch), "p;a 2\n");
  EXPECT_EQ(AsFolded(sketch, {Metric::kWall}), "p;a 2003\np;b 2\n");
  EXPECT_EQ(AsFolded(sketch, {Metric::kCalls}), "p;c 7\n");
}

TEST(FoldedView, RandomProfilesGiveSortedDistinctLinesThatReadBack) {
  const std::string names[] = {"f", "f.cold", "f (x)", "f1", "f<", "g", "é"};
  for (int seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    ProfileSketch sketch;
    std::map<std::string, uint64_t> counts;
    for (int i = 0; i < 200; ++i) {
      const std::string& process = names[random() % 3];
      std::string frames;
      for (uint32_t depth = random() % 5; depth > 0; --depth) {
        absl::StrAppend(&frames,
                        random() % 3 == 0 && !frames.empty() ? "^" : "|",
                        names[random() % std::size(names)]);
      }
      const uint64_t count = 1 + random() % 20;
      sketch.In(1 + random() % 4, 1, process, "t").Run(frames, count, i);
      counts[process + absl::StrReplaceAll(frames, {{"|", ";"}, {"^", ";"}})] +=
          count;
    }
    std::vector<std::string> lines;
    lines.reserve(counts.size());
    for (const auto& [stack, count] : counts) {
      lines.push_back(absl::StrCat(stack, " ", count, "\n"));
    }
    std::ranges::sort(lines);
    const std::string text = absl::StrJoin(lines, "");
    ASSERT_EQ(AsFolded(sketch), text) << "seed " << seed;

    ByteSource source = ByteSource::FromBytes(text);
    ASSERT_OK_AND_ASSIGN(const Profile imported, ReadFolded(source));
    ASSERT_EQ(Shown(WriteFolded, imported, {.threads = true}), text);
  }
}

TEST(Views, TakeDeepStacksLongNamesAndNoSamples) {
  std::string frames;
  for (int i = 0; i < 20'000; ++i) frames += "r|";
  ProfileSketch sketch;
  sketch.In("p").Run(frames + std::string(100'000, 'n'), 1, 0);
  ApplyFilter({.focus = {"^(n|x)+$"}}, sketch.profile);
  for (const auto write : {WriteFolded, WriteHtml, WriteSvg, WriteSpeedscope}) {
    EXPECT_GT(Shown(write, sketch.profile).size(),
              Shown(write, Profile()).size() + 130'000);
  }
}

TEST(SpeedscopeView, HasEachThreadInTimeOrder) {
  ProfileSketch sketch;
  sketch.In(5, 6, "app", "idle").Run("z", 1, 0);
  sketch.In(5, 5, "app", "app").Run("c", 1, 9'000'000).Run("a\"", 1, 0);
  sketch.Wait("b", SampleKind::kBlocked, 7'000'000, 1'000'000);
  const auto file = nlohmann::json::parse(
      Shown(WriteSpeedscope, sketch.profile, {Metric::kWall}));
  ASSERT_EQ(file["profiles"].size(), 2);
  const auto& busiest = file["profiles"][0];
  EXPECT_EQ(busiest["name"], "app (pid 5, tid 5)");
  EXPECT_EQ(busiest["unit"], "microseconds");
  EXPECT_EQ(busiest["endValue"], 9000);
  EXPECT_EQ(busiest["weights"], nlohmann::json({1000, 7000, 1000}));
  std::vector<std::string> leaves;
  for (const auto& stack : busiest["samples"]) {
    leaves.push_back(file["shared"]["frames"][stack.back().get<int>()]["name"]);
  }
  EXPECT_THAT(leaves, testing::ElementsAre("a\"", "b", "c"));
}

TEST(PageRows, KeepEveryNanosecondOfWaitsInFewRows) {
  std::mt19937_64 random(1);
  ProfileSketch sketch;
  sketch.In("p");
  uint64_t waited = 0;
  for (int i = 0; i < 20'000; ++i) {
    const uint64_t length = 1 + random() % (uint64_t{1} << random() % 31);
    sketch.Wait("f", SampleKind::kBlocked, length,
                random() % (60 * kNanosPerSecond));
    waited += length;
  }
  const Profile& profile = sketch.profile;
  const TimeBuckets buckets = ChooseTimeBuckets(profile);
  const std::vector<PageRow> rows =
      MakePageRows(profile, BuildCallTree({&profile}, {}),
                   Measure(profile, Metric::kCpu), buckets);
  uint64_t sum = 0;
  for (const PageRow& row : rows) {
    EXPECT_LE(row.bucket + row.span, buckets.count);
    sum += row.amount * row.span;
  }
  EXPECT_EQ(sum, waited);
  EXPECT_LT(rows.size(), 2 * buckets.count);
}

}  // namespace
}  // namespace cairn::test
