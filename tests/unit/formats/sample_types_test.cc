// What becomes of a pprof file's sample types.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "tests/unit/formats/pprof_sketch.h"
#include "tests/unit/formats/test_profiles.h"
#include "userspace/base/file.h"
#include "userspace/formats/limits.h"
#include "userspace/formats/pprof/writer.h"
#include "userspace/formats/profile_reader.h"
#include "userspace/profile/columns.h"
#include "userspace/profile/views/display_names.h"

namespace cairn::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr int64_t kMilli = 1'000'000;

Profile FromSketch(const PprofSketch& sketch) {
  absl::StatusOr<Profile> profile = Import(sketch.Bytes());
  EXPECT_OK(profile);
  return std::move(profile).value_or(Profile());
}

// "samples/count 3, cpu/nanoseconds 30"
std::string ColumnTotals(const Profile& profile) {
  std::string text;
  for (const SampleColumn& column : ColumnsOf(profile)) {
    int64_t total = 0;
    for (const Sample& sample : profile.samples) {
      total += column.ValueOf(sample, profile.info);
    }
    absl::StrAppend(&text, text.empty() ? "" : ", ", column.type.name, "/",
                    column.type.unit, " ", total);
  }
  return text;
}

// "cpu: 3 samples", in the default metric or the one given.
std::string WholeOf(const Profile& profile, std::optional<Metric> metric = {}) {
  const Measure measure(profile, metric);
  uint64_t whole = 0;
  for (const Sample& sample : profile.samples)
    whole += measure.AmountOf(sample);
  return measure.name() + ": " + measure.FormatWithUnit(whole);
}

const PprofSketch& GoHeap() {
  static const PprofSketch sketch = {
      {"alloc_objects/count", "alloc_space/bytes", "inuse_objects/count",
       "inuse_space/bytes"},
      {{"main;keep", {2, 128, 1, 64}}, {"main;churn", {10, 800, 0, 0}}},
      "space/bytes",
      4096};
  return sketch;
}

const PprofSketch& WallAndCpu() {
  static const PprofSketch sketch = {
      {"sample/count", "wall/nanoseconds", "cpu/nanoseconds"},
      {{"main;work", {10, 100 * kMilli, 100 * kMilli}},
       {"main;sleep", {90, 900 * kMilli, 0}}},
      "cpu/nanoseconds",
      10 * kMilli};
  return sketch;
}

const PprofSketch& Difference() {
  static const PprofSketch sketch = {
      {"delay/milliseconds", "energy/joules"},
      {{"main;a", {5, 1}}, {"main;b", {-3, 2}}, {"main;a", {-1, 0}}},
      "ticks/years",
      7};
  return sketch;
}

TEST(SampleTypes, AHeapProfileBecomesAllocAndLive) {
  const Profile heap = FromSketch(GoHeap());
  EXPECT_EQ(WholeOf(heap), "live: 64 B");
  EXPECT_EQ(WholeOf(heap, Metric::kAlloc), "alloc: 928 B");
  EXPECT_EQ(WholeOf(heap, Metric::kAllocObjects), "alloc-objects: 12 objects");
  EXPECT_EQ(AllocIntervalOf(heap.info), 4096);
  PprofSketch allocs = GoHeap();
  allocs.default_type = "alloc_space";
  EXPECT_EQ(WholeOf(FromSketch(allocs)), "alloc: 928 B");
}

TEST(SampleTypes, ACpuTimeOfZeroIsZero) {
  Profile profile = FromSketch(WallAndCpu());
  EXPECT_EQ(WholeOf(profile), "cpu: 100.0 ms");
  EXPECT_EQ(FoldedText(profile), "main;work 100000\n");
  const std::optional<Metric> wall = KeepColumn("wall", profile);
  EXPECT_EQ(WholeOf(profile, wall), "wall: 1.00 s");
}

TEST(SampleTypes, WallTimeIsNoCpuTimeAndCountsOnce) {
  const Profile wall = FromSketch({{"sample/count", "wall/nanoseconds"},
                                   {{"a", {3, 30 * kMilli}}},
                                   "wall/nanoseconds",
                                   10 * kMilli});
  EXPECT_EQ(WholeOf(wall), "wall: 30.0 ms");
  Profile sum =
      Merged({wall, FromSketch(WallAndCpu()),
              FromSketch({{"off_cpu/nanoseconds"}, {{"a", {kMilli}}}}),
              FromSketch(Difference())});
  EXPECT_EQ(WholeOf(sum, Metric::kCpu), "cpu: 100.0 ms");
  const std::optional<Metric> metric = KeepColumn("wall", sum);
  EXPECT_EQ(WholeOf(sum, metric), "wall: 1.03 s");
}

TEST(SampleTypes, NoCountOrRateIsInvented) {
  const std::vector<std::string> both = {"samples/count", "cpu/nanoseconds"};
  const std::string clock = "cpu/nanoseconds";
  for (const auto& [sketch, shown] :
       std::vector<std::pair<PprofSketch, std::string>>{
           {{{clock},
             {{"a", {300 * kMilli}}, {"b", {kMilli}}},
             clock,
             1000 * kMilli},
            "cpu: 301.0 ms of cpu-clock"},
           // The time was measured.
           {{both,
             {{"a", {2, 19 * kMilli}}, {"b", {1, 700}}},
             clock,
             10 * kMilli},
            "cpu: 19.0 ms of cpu-clock"},
           // The period is wrong, and the values tell the true one.
           {{both,
             {{"a", {2, 20 * kMilli}}, {"b", {1, 10 * kMilli}}},
             clock,
             1},
            "cpu: 3 samples of cpu-clock at 100 Hz"},
           {{{"samples/count"},
             {{"a", {40'000}}},
             "/milliseconds",
             1000 * kMilli},
            "cpu: 40,000 samples of "},
           {{{"samples/count"}, {{"a", {4}}}, "cpu/seconds", INT64_MAX},
            "cpu: 4 samples of "},
           {{{"samples/count"}, {{"a", {4}}}, clock, -5}, "cpu: 4 samples of "},
           {{{"samples/count"}, {{"a", {4}}}, "cpu/milliseconds", 4},
            "cpu: 4 samples of cpu-clock at 250 Hz"},
           {{{"goroutine/count"}, {{"a", {4}}}, "goroutine/count", 1},
            "goroutine: 4 of "}}) {
    const Profile profile = FromSketch(sketch);
    EXPECT_EQ(WholeOf(profile) + " of " + DescribeEvent(profile), shown);
  }
}

TEST(SampleTypes, NegativeValuesAreKeptApartAndGetTheirSignBack) {
  const std::string bytes = Difference().Bytes();
  ASSERT_OK_AND_ASSIGN(ProfileFile file,
                       ProfileReader(ByteSource::FromBytes(bytes)).Read());
  EXPECT_THAT(file.warnings, ElementsAre(HasSubstr("--metric delay:negative")));
  EXPECT_EQ(FoldedText(file.profile, {Metric::kOffCpu}), "main;a 4000\n");
  EXPECT_EQ(ColumnTotals(file.profile),
            "delay/milliseconds 1, energy/joules 3");
  const View negative{KeepColumn("delay:negative", file.profile)};
  EXPECT_EQ(FoldedText(file.profile, negative), "main;b 3\n");
}

TEST(SampleTypes, SurviveStoringAndExport) {
  for (const PprofSketch& sketch : {GoHeap(), WallAndCpu(), Difference()}) {
    const Profile read = FromSketch(sketch);
    ASSERT_OK_AND_ASSIGN(const Profile stored,
                         Import(RawBytes(Merged({read}))));
    ASSERT_OK_AND_ASSIGN(const Profile exported,
                         Import(EncodePprof(stored, DefaultMetric(stored))));
    EXPECT_EQ(ColumnTotals(exported), ColumnTotals(read));
    EXPECT_EQ(exported.info.imported, read.info.imported);
  }
}

TEST(SampleTypes, AreReadFromTheGoldenFile) {
  ASSERT_OK_AND_ASSIGN(
      const std::string bytes,
      ReadFile(SourcePath("tests/unit/formats/golden/v1-imported.cairn")));
  ASSERT_OK_AND_ASSIGN(const Profile read, Import(bytes));
  EXPECT_EQ(ColumnTotals(read),
            "samples/count 7, contentions/count 3, delay/milliseconds 2, "
            "energy/joules 9");
  EXPECT_EQ(WholeOf(read), "cpu: 7.5 samples");
  EXPECT_EQ(FoldedText(read, {Metric::kOffCpu}), "f1 5000\n");
}

TEST(SampleTypes, MergeByNameInAnyOrderOrGrouping) {
  std::vector<Profile> inputs = {
      FromSketch(GoHeap()), FromSketch(WallAndCpu()), FromSketch(Difference()),
      // Here "sample" is in step with "cpu", and "wall" has another unit.
      FromSketch({{"wall/milliseconds", "sample/count", "cpu/nanoseconds",
                   "energy/calories"},
                  {{"main;work", {7, 2, 20 * kMilli, 9}}}})};
  const Profile sum = Merged(inputs);
  EXPECT_EQ(ColumnTotals(sum),
            "alloc_objects/count 12, delay/milliseconds 1, sample/count 102, "
            "wall/nanoseconds 1007000000, alloc_space/bytes 928, "
            "energy/joules 3, cpu/nanoseconds 120000000, "
            "inuse_objects/count 1, energy/calories 9, inuse_space/bytes 64");
  std::vector<int> order = {0, 1, 2, 3};
  do {
    const Profile halves = Merged({Merged({inputs[order[0]], inputs[order[1]]}),
                                   inputs[order[2]], inputs[order[3]]});
    ASSERT_TRUE(RawBytes(halves) == RawBytes(sum));
  } while (std::ranges::next_permutation(order).found);
}

TEST(SampleTypes, NamesThatInputsDisagreeOnGiveWayToCairnsOwn) {
  const Profile delay = FromSketch(Difference());
  const Profile waits = FromSketch({{"off_cpu/nanoseconds"}, {{"a", {5}}}});
  EXPECT_THAT(
      ColumnTotals(Merged({delay, waits})),
      testing::StartsWith("waits/count 0, off_cpu/nanoseconds 4000005"));
}

TEST(SampleTypes, TimeAloneDoesNotAddToCountsAlone) {
  Merger merger(MergeThreads::kByName);
  ASSERT_OK(merger.Add(FromSketch(WallAndCpu())));
  EXPECT_THAT(merger.Add(*Import("a;b 1\n")).message(),
              HasSubstr("counts at an unknown rate"));
}

TEST(SampleTypes, TooManyAreRefused) {
  const auto many = [](const std::string& prefix, size_t count) {
    PprofSketch sketch;
    for (size_t i = 0; i < count; ++i) {
      sketch.types.push_back(absl::StrCat(prefix, i, "/count"));
    }
    sketch.samples = {{"a", std::vector<int64_t>(count, -1)}};
    return sketch;
  };
  EXPECT_THAT(Import(many("a", kMaxSampleTypes + 1).Bytes()).status().message(),
              HasSubstr("limit of 64 sample types"));
  Merger merger(MergeThreads::kByName);
  ASSERT_OK(merger.Add(FromSketch(many("a", kMaxSampleTypes))));
  EXPECT_THAT(merger.Add(FromSketch(many("b", 1))).message(),
              HasSubstr("limit of 128 sample types"));
}

TEST(DropFrames, CutsWhatMatchesWithAllThatItCalls) {
  PprofSketch sketch = {
      .types = {"samples/count"},
      .samples = {{"main;a;malloc(int);grow", {1}},
                  {"main;b>malloc>grow;more", {2}},
                  {"main;malloc_kept;c", {3}},
                  {"malloc;d", {4}},
                  {"main;(anonymous namespace)::f(int)", {5}}},
      .drop_frames = R"(malloc.*|\(anonymous namespace\)::f)",
      .keep_frames = "malloc_kept"};
  EXPECT_EQ(FoldedText(FromSketch(sketch)),
            "main 5\nmain;a 1\nmain;b 2\nmain;malloc_kept;c 3\nmalloc;d 4\n");
  for (const std::string& bad :
       {std::string("malloc("), std::string(kMaxFramePatternBytes + 1, 'x')}) {
    sketch.drop_frames = bad;
    const std::string bytes = sketch.Bytes();
    ASSERT_OK_AND_ASSIGN(const ProfileFile file,
                         ProfileReader(ByteSource::FromBytes(bytes)).Read());
    EXPECT_THAT(file.warnings, ElementsAre(HasSubstr("all frames are kept")));
    EXPECT_THAT(FoldedText(file.profile), HasSubstr("grow;more 2"));
  }
}

}  // namespace
}  // namespace cairn::test
