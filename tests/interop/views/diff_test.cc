#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/interop/views/saved_profiles.h"

namespace cairn::test {
namespace {

using nlohmann::json;
using testing::_;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class DiffTest : public SavedProfiles {
 protected:
  // A run in which main calls each function for that many milliseconds.
  std::string SaveRun(const std::vector<std::pair<const char*, int>>& functions,
                      int millis_per_sample = 1) {
    ProfileSketch sketch;
    sketch.profile.info.period *= millis_per_sample;
    for (const auto& [name, millis] : functions) {
      sketch.In("app").Run(absl::StrCat("main|", name),
                           millis / millis_per_sample);
    }
    return Save(absl::StrCat("run", ++runs_), sketch);
  }

  int runs_ = 0;
};

TEST_F(DiffTest, NormalizesAndMarksNoise) {
  const std::string before = Save(
      "before",
      ProfileSketch().In("v1").Run("m|a", 200).Run("m|b", 600).Run("m|c", 200));
  const std::string after = Save("after", ProfileSketch()
                                              .In("v2")
                                              .Run("m|c", 420)
                                              .Run("m|b", 580)
                                              .Run("m|a", 1000));
  EXPECT_THAT(
      RowsOf(Output({"diff", before, after})),
      ElementsAre(HasSubstr("1,000 samples before, 2,000 samples after"),
                  HasSubstr("VERDICT"),
                  "60.00% 29.00% -31.00% 60.00% 29.00% -31.00% shrank b",
                  "20.00% 50.00% +30.00% 20.00% 50.00% +30.00% grew a",
                  "20.00% 21.00% +1.00% 20.00% 21.00% +1.00% noise c",
                  "0.00% 0.00% +0.00% 100.00% 100.00% +0.00% noise m"));
  Output({"diff", "-o", folder_ / "diff.svg", before, after});
  EXPECT_THAT(folder_.Read("diff.svg"),
              testing::AllOf(HasSubstr("<title>v1 → v2 (2,000 samples"),
                             ContainsRegex("<title>a [^\n]*fill=\"#f[ef]6"),
                             ContainsRegex("<title>b [^\n]*fill=\"#5b9bff")));
}

TEST_F(DiffTest, EveryDiffSaysThatOffsetsDoNotCompare) {
  const std::string before = folder_.Write("a", "js;[jit]+0x7f10_[j] 500\n");
  const std::string after = folder_.Write("b", "js;[jit]+0x7e44_[j] 500\n");
  for (const char* name : {"diff.txt", "diff.svg"}) {
    EXPECT_THAT(Cairn({"diff", "-o", folder_ / name, before, after}).err,
                HasSubstr("the same build of [jit];"));
    EXPECT_THAT(folder_.Read(name),
                testing::AllOf(HasSubstr("[jit] [all offsets]"),
                               Not(HasSubstr("+0x"))));
  }
  EXPECT_THAT(folder_.Read("diff.txt"), Not(ContainsRegex("grew|shrank")));
  EXPECT_THAT(folder_.Read("diff.svg"), HasSubstr("builds may differ"));
}

TEST_F(DiffTest, SaysThatAllBecameSlower) {
  const std::string before = SaveRun({{"a", 600}, {"b", 400}});
  const std::string after = SaveRun({{"a", 1200}, {"b", 800}});
  for (const char* name : {"diff.txt", "diff.svg"}) {
    Output({"diff", "-o", folder_ / name, before, after});
    EXPECT_THAT(folder_.Read(name),
                HasSubstr("the total grew by 100.00%, from 1.00 s to 2.00 s"));
  }
}

TEST_F(DiffTest, AmountsHoldAcrossRatesAndMarkWhatIsNewOrGone) {
  const std::string before = SaveRun({{"a", 1000}, {"b", 2700}, {"old", 300}});
  const std::string after =
      SaveRun({{"a", 2000}, {"b", 2700}, {"fresh", 500}, {"rare", 2}}, 2);
  EXPECT_THAT(
      RowsOf(Output({"diff", "--absolute", before, after})),
      ElementsAre(_, _, "1.00 s 2.00 s +25.00% 1.00 s 2.00 s +25.00% grew a",
                  "0 us 500.0 ms +12.50% 0 us 500.0 ms +12.50% new fresh",
                  "300.0 ms 0 us -7.50% 300.0 ms 0 us -7.50% gone old",
                  "0 us 0 us +0.00% 4.00 s 5.20 s +30.05% grew main",
                  "0 us 2.0 ms +0.05% 0 us 2.0 ms +0.05% noise (new) rare",
                  "2.70 s 2.70 s +0.00% 2.70 s 2.70 s +0.00% noise b"));
}

TEST_F(DiffTest, GateFailsOnTheTotalOrOnOneFunction) {
  const std::string base = SaveRun({{"a", 5000}, {"b", 5000}});
  const std::string slower = SaveRun({{"a", 5400}, {"b", 5400}});
  const std::string shifted = SaveRun({{"a", 6000}, {"b", 4000}});
  const auto gate = [&](const char* percent, const std::string& after) {
    return Cairn({"diff", "--json", "--fail-above", percent, base, after});
  };
  EXPECT_EQ(gate("0", base).status, 0);
  EXPECT_EQ(gate("8", slower).status, 0);
  EXPECT_EQ(gate("0", SaveRun({{"a", 5100}, {"b", 5000}})).status, 0);
  EXPECT_EQ(gate("0", SaveRun({{"a", 100}, {"b", 100}})).status, 0);

  const Outcome total = gate("5%", slower);
  EXPECT_EQ(total.status, 3);
  EXPECT_THAT(total.err, testing::EndsWith(": the total (+8.00%)\n"));
  EXPECT_EQ(json::parse(total.out)["total"]["after"], 10.8e9);

  const Outcome one = gate("5", shifted);
  EXPECT_EQ(one.status, 3);
  const json verdict = json::parse(one.out)["gate"];
  EXPECT_EQ(verdict["total_failed"], false);
  ASSERT_EQ(verdict["functions"].size(), 1);
  EXPECT_EQ(verdict["functions"][0]["name"], "a");

  const std::string page = folder_ / "diff.html";
  EXPECT_EQ(
      Cairn({"diff", "--fail-above", "5", "-o", page, base, slower}).status, 3);
  EXPECT_THAT(folder_.Read("diff.html"), HasSubstr("<html"));
}

TEST_F(DiffTest, ComparesTwoWindowsOfAFolderSecondForSecond) {
  // Files of 10 s, with a gap where the second would be. At 35 s, a doubles.
  TempDir agent;
  for (const int64_t start : {0, 20, 30, 40}) {
    ProfileSketch sketch;
    sketch.profile.info.start_unix_ns =
        (1'700'000'000 + start) * kNanosPerSecond;
    sketch.profile.info.duration_ns = 10 * kNanosPerSecond;
    for (int64_t second = 0; second < 10; ++second) {
      sketch.In("app")
          .Run("a", start + second < 35 ? 100 : 200, second * kNanosPerSecond)
          .Run("b", 100, second * kNanosPerSecond);
    }
    agent.Write(absl::StrCat(start, ".cairn"), RawBytes(sketch.profile));
  }
  const auto gate = [&](const char* before, const char* after) {
    return Cairn({"diff", "--fail-above", "5", "--before", before, "--after",
                  after, agent.path()});
  };
  const Outcome equal = gate("22:13:20Z..22:13:42Z", "22:13:42Z..22:13:55Z");
  EXPECT_EQ(equal.status, 0) << equal;
  EXPECT_THAT(
      equal.out,
      testing::AllOf(HasSubstr("+0.00%, within noise"),
                     HasSubstr("from 12.00 s of recording to 13.00 s")));
  const Outcome slower = gate("..35", "22:13:55Z..");
  EXPECT_EQ(slower.status, 3);
  EXPECT_THAT(slower.err, HasSubstr("the total (+50.00%), a (+50.00%)\n"));
  EXPECT_THAT(gate("22:13:31Z..22:13:39Z", "..").err,
              HasSubstr("nothing was recorded"));
  EXPECT_THAT(gate("22:13:45Z..22:13:42Z", "..").err,
              HasSubstr("must be after"));
}

TEST_F(DiffTest, SkippingAWarmUpDoesNotHideALongerRun) {
  Arguments runs;
  for (const int64_t seconds : {10, 20}) {
    ProfileSketch sketch;
    sketch.profile.info.Set(Property::kCommand, "app");
    sketch.profile.info.duration_ns = seconds * kNanosPerSecond;
    for (int64_t second = 0; second < seconds; ++second) {
      sketch.In("app").Run("a", 100, second * kNanosPerSecond);
    }
    runs.push_back(Save(absl::StrCat(seconds), sketch));
  }
  const auto gate = [&](const char* before, const char* after) {
    return Cairn(Arguments{"diff", "--fail-above", "5", "--before", before,
                           "--after", after} +
                 runs)
        .status;
  };
  EXPECT_EQ(gate("2..", "2.."), 3);
  EXPECT_EQ(gate("2..6", "2..18"), 0);
}

}  // namespace
}  // namespace cairn::test
