#include "userspace/query/load/inputs.h"

#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "tests/support/profile_sketch.h"
#include "tests/support/raw_bytes.h"
#include "userspace/formats/gzip.h"
#include "userspace/formats/html/html_writer.h"
#include "userspace/formats/pprof/writer.h"
#include "userspace/query/load/selection.h"

namespace cairn::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Sixty files of every format, of which numbers 20 and 41 are bad.
void WriteManyFiles(const TempDir& dir) {
  for (int i = 0; i < 60; ++i) {
    ProfileSketch sketch;
    sketch.profile.info.start_unix_ns = (i + 1) * kNanosPerSecond;
    sketch.In("app");
    for (int j = 0; j < i % 7 * 20; ++j) {
      sketch.Run(absl::StrCat("main|f", j, "|g", i), 1, j * kNanosPerMilli);
    }
    const std::string formats[] = {RawBytes(sketch.profile),
                                   *Gzip(EncodePprof(sketch.profile)),
                                   absl::StrCat("app;main;h", i, " 3\n")};
    dir.Write(absl::StrFormat("%02d.cairn", i),
              i == 20 || i == 41 ? "no profile" : formats[i % 3]);
  }
}

TEST(ReadingThreads, ChangeNeitherTheSumNorTheOrderOfMessages) {
  const TempDir dir;
  WriteManyFiles(dir);
  for (const SampleTimes times :
       {SampleTimes::kNone, SampleTimes::kCoarse, SampleTimes::kExact}) {
    std::vector<std::string> sums;
    for (const size_t threads : {1, 2, 4}) {
      std::vector<std::string> warnings;
      InputOptions options{.times = times, .threads = threads};
      options.messages.warn = [&](const std::string& text) {
        warnings.push_back(text);
      };
      EXPECT_THAT(ReadInputs({dir.path()}, options).status().message(),
                  HasSubstr("20.cairn: line 1"));
      options.skip_bad = true;
      ASSERT_OK_AND_ASSIGN(const Inputs sum, ReadInputs({dir.path()}, options));
      EXPECT_EQ(sum.files, 58);
      EXPECT_THAT(warnings,
                  ElementsAre(HasSubstr("20.cairn"), HasSubstr("41.cairn")));
      sums.push_back(RawBytes(sum.profile));
      EXPECT_TRUE(sums.back() == sums.front()) << threads;
    }
  }
}

// A thread that runs and waits in turn, now briefly and now for long,
// and a moment of another process.
Profile LongRecording(int64_t start_unix_ns, int turns) {
  std::mt19937 random(1);
  ProfileSketch sketch;
  sketch.profile.info.start_unix_ns = start_unix_ns;
  sketch.profile.info.duration_ns = 120 * kNanosPerSecond;
  sketch.In(2, 2, "brief", "brief");
  for (int i = 0; i < 500; ++i) {
    sketch.Run("main|flash", 1, 7 * kNanosPerSecond + i * 700'000 + 99);
  }
  sketch.In("server");
  int64_t now = 123'456;
  for (int i = 0; i < turns; ++i) {
    sketch.Run(i < 900 ? "main|start" : i % 3 ? "main|a" : "main|b", 1, now);
    const uint64_t wait = i % 5000 == 0 ? 700'000'000 : random() % 900'000 + 1;
    sketch.Wait("main|poll", SampleKind::kBlocked, wait, now + 1000);
    now += wait + 2000;
  }
  return sketch.profile;
}

void ExpectTheSamePage(const std::string& path, SelectionOptions options,
                       uint32_t most_samples) {
  options.every_metric = true;
  StringSink pages[2];
  for (const bool is_coarse : {false, true}) {
    options.inputs.times =
        is_coarse ? SampleTimes::kCoarse : SampleTimes::kExact;
    ASSERT_OK_AND_ASSIGN(const Selection chosen, Select({path}, options));
    ASSERT_OK(WriteHtml(chosen.profile, {}, pages[is_coarse]));
    EXPECT_EQ(chosen.profile.samples.size() <= most_samples, is_coarse);
  }
  EXPECT_TRUE(pages[0].bytes() == pages[1].bytes());
}

TEST(CoarseTimes, GiveThePageOfExactTimesUnderAnyFilter) {
  const TempDir dir;
  const std::string file = dir.Write("p", RawBytes(LongRecording(1, 100'000)));
  ExpectTheSamePage(file, {}, 70'000);
  ExpectTheSamePage(file, {.filter = {.pids = {2}}}, 499);
  ExpectTheSamePage(file, {.filter = {.focus = {"start"}}}, 899);
  ExpectTheSamePage(file, {.inputs = {.from = "3.3333", .to = "50"}}, 70'000);
}

TEST(CoarseTimes, BoundTheSumOfManyShortFiles) {
  const TempDir dir;
  for (int i = 1; i <= 10; ++i) {
    dir.Write(absl::StrCat(i, ".cairn"),
              RawBytes(LongRecording(i * 121'234'567'890, 8000)));
  }
  ExpectTheSamePage(dir.path(), {}, 70'000);
}

}  // namespace
}  // namespace cairn::test
