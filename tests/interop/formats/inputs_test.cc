// FILE arguments and `cairn merge`, through the program.

#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"
#include "tests/unit/formats/pprof_sketch.h"
#include "tests/unit/formats/test_profiles.h"
#include "userspace/base/clock.h"
#include "userspace/formats/gzip.h"
#include "userspace/formats/pprof/writer.h"

namespace cairn::test {
namespace {

using ::testing::HasSubstr;

constexpr int64_t kTenPastThree = 1'772'334'600;  // On 2026-03-01, in UTC.

// Ten seconds with a sample in each, and a wait from the second to the eighth.
Profile TenSeconds(const std::string& function, int64_t start_seconds) {
  Profile profile;
  profile.info.start_unix_ns = start_seconds * kNanosPerSecond;
  profile.info.duration_ns = 10 * kNanosPerSecond;
  const ModuleId module =
      profile.modules.Intern({ModuleKind::kFile, {}, function});
  Sample sample{
      profile.threads.Intern({1, 1, profile.InternString("app")}),
      AddStack(profile, {AddNamedFrame(profile, module, 1, function)})};
  sample.weight = 1000;
  for (int i = 0; i < 10; ++i) {
    sample.time_ns = i * kNanosPerSecond;
    profile.AddSample(sample);
  }
  profile.AddSample({sample.thread, sample.stack, SampleKind::kBlocked, 0,
                     CAIRN_STOP_UNKNOWN, 0, 2 * kNanosPerSecond, 1,
                     6 * kNanosPerSecond});
  return profile;
}

class FileArguments : public testing::Test {
 protected:
  FileArguments() {
    int64_t start = kTenPastThree - 10;
    for (const std::string name : {"a", "b", "c"}) {
      dir_.Write(name + ".cairn", RawBytes(TenSeconds(name, start)));
      start += 10;
    }
  }

  // The folded stacks, or the error.
  static std::string Stacks(const Arguments& arguments,
                            const std::string& input = "") {
    const Outcome outcome = Execute(
        Arguments{"env", "TZ=UTC", CairnPath(), "export", "-f", "folded"} +
            arguments,
        input);
    return outcome.status == 0 ? outcome.out : outcome.err;
  }

  TempDir dir_;
  TempDir elsewhere_;
};

TEST_F(FileArguments, AFolderStandsForItsFinishedProfiles) {
  dir_.Write(".cairn-Ab12Cd", dir_.Read("a.cairn"));
  dir_.Write("a.cairn.old", dir_.Read("a.cairn"));
  dir_.Write("notes.txt", "recorded on Monday");
  dir_.Write("no-ending", dir_.Read("c.cairn"));
  dir_.Write("d.pb.gz", *Gzip(EncodePprof(TenSeconds("d", 1))));
  dir_.Write("e.folded", "app;e 4\n");
  dir_.Write("idle.folded", "");
  EXPECT_EQ(Stacks({dir_.path(), "-"}, "app;e 1\r\n"),
            "app;a 10\napp;b 10\napp;c 20\napp;d 10\napp;e 5\n");
  EXPECT_THAT(Stacks({elsewhere_.path()}), HasSubstr("no profiles"));
}

TEST_F(FileArguments, OnlyFoldedTextMayBeEmpty) {
  EXPECT_EQ(Stacks({dir_.Write("idle.folded", "")}), "");
  EXPECT_THAT(Stacks({dir_.Write("cut.cairn", "")}), HasSubstr("is empty"));
}

TEST_F(FileArguments, DiffWarnsOfDifferentEvents) {
  Profile faults = TenSeconds("a", 1);
  faults.info.event = "page-faults";
  faults.info.event_unit = "count";
  EXPECT_THAT(
      Cairn({"diff", dir_ / "a.cairn", dir_.Write("faults", RawBytes(faults))})
          .err,
      HasSubstr("samples page-faults"));
  EXPECT_EQ(Cairn({"diff", dir_ / "a.cairn", dir_ / "b.cairn"}).err, "");
}

TEST_F(FileArguments, AProfilesLabelGoesBeforeAThreadsInPprof) {
  Profile profile = TenSeconds("a", 1);
  profile.info.labels["pod_uid"] = "given";
  profile.threads.Mutable(profile.samples.begin()->thread)
      .labels.emplace_back(profile.InternString("pod_uid"),
                           profile.InternString("found"));
  EXPECT_THAT(
      EncodePprof(profile),
      testing::AllOf(HasSubstr("given"), testing::Not(HasSubstr("found"))));
}

TEST_F(FileArguments, SinceAndUntilChooseFilesWithoutReadingTheOthers) {
  std::string damaged = dir_.Read("a.cairn");
  damaged[damaged.size() / 2] ^= 1;
  dir_.Write("a.cairn", damaged);
  dir_.Write("z.cairn",
             RawBytes(TenSeconds("z", absl::ToUnixSeconds(absl::Now()) - 60)));
  EXPECT_THAT(Stacks({dir_.path()}), HasSubstr("a.cairn: damaged at offset"));
  EXPECT_EQ(Stacks({dir_.path(), "--since", "2026-03-01 03:10", "--until",
                    "03:10:05"}),
            "app;b 10\n");
  EXPECT_EQ(Stacks({dir_.path(), "--since", "2026-03-01T04:10:09+01:00",
                    "--until", "2026-03-01 04:00"}),
            "app;b 10\napp;c 10\n");
  EXPECT_EQ(Stacks({dir_.path(), "--since", "10m", "--until", "now"}),
            "app;z 10\n");
  EXPECT_THAT(Stacks({dir_.path(), "--until", "2020-01-01"}),
              HasSubstr("no profile was recorded until 2020-01-01"));
  EXPECT_EQ(Cairn({"report", dir_.path(), "--since", "teatime"}).status, 2);
}

TEST_F(FileArguments, FromAndToCountFromTheEarliestStartAndCutWaits) {
  const Arguments window = {"-", dir_ / "a.cairn", "--from",
                            "7", "--to",           "14.5"};
  EXPECT_EQ(Stacks(window, dir_.Read("b.cairn")), "app;a 3\napp;b 5\n");
  EXPECT_EQ(
      Stacks(window + Arguments{"--metric", "off-cpu"}, dir_.Read("b.cairn")),
      "app;a 1000000\napp;b 2500000\n");
  EXPECT_EQ(
      Shell(absl::StrCat("gzip < ", dir_ / "b.cairn", " | ", CairnPath(),
                         " export /dev/stdin ", dir_ / "a.cairn", " --from 18"))
          .out,
      "app;b 2\n");
  EXPECT_THAT(Stacks(window, "app;e 1\n"), HasSubstr("need sample times"));
}

TEST_F(FileArguments, MergeIgnoresOrderAndMayOverwriteAnInput) {
  const std::string a = dir_ / "a.cairn";
  const Outcome backwards = Cairn(
      {"merge", "-o", "-", dir_ / "c.cairn", "-", a}, dir_.Read("b.cairn"));
  const Outcome in_place = Cairn({"merge", "-o", a, dir_.path()});
  ASSERT_EQ(in_place.status, 0);
  EXPECT_THAT(in_place.err, HasSubstr("a.cairn lies in a folder that is"));
  EXPECT_TRUE(dir_.Read("a.cairn") == backwards.out);
  EXPECT_EQ(Stacks({a}), "app;a 10\napp;b 10\napp;c 10\n");
  EXPECT_THAT(Stacks({a, "--to", "1"}), HasSubstr("need sample times"));
  EXPECT_THAT(Cairn({"merge", "-o", a, a}).err,
              testing::Not(HasSubstr("warning")));
  EXPECT_EQ(Cairn({"merge", a}).status, 2);
}

TEST_F(FileArguments, OneBadInputIsNamedAndFailsTheMergeUnlessSkipped) {
  const std::string good = dir_.Read("b.cairn");
  const std::string out = elsewhere_.Write("out.cairn", "older");
  for (const std::string& bad : {good.substr(0, good.size() - 3), good + "x",
                                 std::string("PERFILE2"), std::string()}) {
    dir_.Write("b.cairn", bad);
    const Outcome failed = Cairn({"merge", "-o", out, dir_.path()});
    EXPECT_EQ(failed.status, 1);
    EXPECT_THAT(failed.err, HasSubstr(dir_ / "b.cairn: "));
    EXPECT_EQ(elsewhere_.Read("out.cairn"), "older");
    EXPECT_EQ(std::ranges::distance(
                  std::filesystem::directory_iterator(elsewhere_.path())),
              1);

    const Outcome skipped =
        Cairn({"merge", "--skip-bad", "-o", "-", dir_.path()});
    EXPECT_THAT(skipped.err, HasSubstr("skipped " + dir_ / "b.cairn: "));
    EXPECT_EQ(Stacks({"-"}, skipped.out), "app;a 10\napp;c 10\n");
  }
  EXPECT_EQ(Cairn({"merge", "--skip-bad", "-o", out, dir_ / "b.cairn"}).status,
            1);
}

TEST_F(FileArguments, DiffComparesTheTwoCountsOfOneFile) {
  const std::string file =
      dir_.Write("two.folded", "main;a 1000 3000\nmain;b 3000 1000\n");
  const Outcome shown = Cairn({"export", file});
  EXPECT_EQ(shown.out, "main;a 3000\nmain;b 1000\n");
  EXPECT_THAT(shown.err, HasSubstr("two counts, as difffolded.pl writes"));
  const Outcome compared = Cairn({"diff", "--fail-above", "5", file});
  EXPECT_EQ(compared.status, 3);
  EXPECT_THAT(compared.out, testing::ContainsRegex("[+]50.00% +grew +a"));
  EXPECT_EQ(Cairn({"diff", dir_ / "a.cairn"}).status, 2);
}

TEST_F(FileArguments, FractionsAreShownAsTheyAreAndExportedWhole) {
  const std::string text = "main;a 7.5\nmain;b 2.5\n";
  EXPECT_THAT(Cairn({"report", "-"}, text).out,
              testing::AllOf(HasSubstr("cpu: 10 samples"),
                             testing::ContainsRegex("75.00% +7.5  a")));
  const Outcome exported = Cairn({"export", "-"}, text);
  EXPECT_EQ(exported.out, "main;a 75\nmain;b 25\n");
  EXPECT_THAT(exported.err, HasSubstr("multiplied by 10,"));
}

TEST_F(FileArguments, DiffJudgesBytesByTheSamplesBehindThem) {
  const auto heap = [&](const char* name, int64_t bytes) {
    return dir_.Write(name, PprofSketch{{"inuse_space/bytes"},
                                        {{"a", {bytes}}, {"b", {10 << 20}}},
                                        "space/bytes",
                                        512 << 10}
                                .Bytes());
  };
  const Arguments gate = {"diff", "--fail-above", "1",
                          heap("old.pb", 10 << 20)};
  // Two more samples of forty are noise, though they are a million bytes.
  EXPECT_EQ(Cairn(gate + Arguments{heap("same.pb", 11 << 20)}).status, 0);
  EXPECT_EQ(Cairn(gate + Arguments{heap("leak.pb", 80 << 20)}).status, 3);
}

TEST_F(FileArguments, DiffJudgesObjectsByTheSamplesBehindThem) {
  // Each 8,192 objects of 64 bytes are one sample.
  const auto heap = [&](const char* name, int64_t samples) {
    return dir_.Write(name,
                      PprofSketch{{"alloc_objects/count", "alloc_space/bytes"},
                                  {{"a", {samples << 13, samples << 19}}},
                                  "space/bytes",
                                  512 << 10}
                          .Bytes());
  };
  for (const char* metric : {"alloc-objects", "alloc_objects"}) {
    const Arguments gate = {"diff",         "--metric", metric,
                            "--fail-above", "1",        heap("old.pb", 100)};
    EXPECT_EQ(Cairn(gate + Arguments{heap("same.pb", 110)}).status, 0);
    EXPECT_EQ(Cairn(gate + Arguments{heap("more.pb", 200)}).status, 3);
  }
}

TEST_F(FileArguments, PerfsTextHasTimesAndNoDate) {
  const Outcome window = Cairn({"report", "--from", "1", "-"},
                               "a 1 70.000000: cycles:\n\t1 early (/a)\n\n"
                               "a 1 71.500000: cycles:\n\t1 late (/a)\n");
  EXPECT_THAT(window.out, testing::StartsWith("cycles: 1 sample; 500.0 ms\n"));
  EXPECT_THAT(window.out, HasSubstr("late"));
}

TEST_F(FileArguments, DiffMatchesSampleTypesByName) {
  const std::string before = dir_.Write(
      "old.pb",
      PprofSketch{{"other/count", "gc/milliseconds"}, {{"a", {1, 2000}}}}
          .Bytes());
  const auto after = [&](const char* type) {
    return dir_.Write(
        "new.pb", PprofSketch{{type, "other/count"}, {{"a", {3, 1}}}}.Bytes());
  };
  EXPECT_THAT(Cairn({"diff", "--absolute", before, after("gc/seconds")}).out,
              HasSubstr("from 2.00 s to 3.00 s"));
  EXPECT_THAT(Cairn({"diff", "--metric", "gc", before, after("gc/bytes")}).err,
              HasSubstr("mean different things by gc"));
}

TEST_F(FileArguments, MetricNamesTheSampleTypesThatThereAre) {
  const std::string file = dir_.Write(
      "in.pb",
      PprofSketch{{"<b>/<i>", "goroutine/count"}, {{"a", {1, 2}}}}.Bytes());
  EXPECT_THAT(Cairn({"report", file}).err,
              HasSubstr("--metric also takes <b>"));
  for (const auto& [metric, status] : {std::pair("cpu", 1), {"nothing", 2}}) {
    const Outcome refused = Cairn({"report", "--metric", metric, file});
    EXPECT_EQ(refused.status, status);
    EXPECT_THAT(refused.err, HasSubstr("sample types: <b>, goroutine"));
  }
  for (const char* format : {"svg", "html"}) {
    const Outcome drawn =
        Cairn({"export", "-f", format, "--metric", "<b>", file});
    EXPECT_THAT(drawn.out, testing::ContainsRegex("(&lt;|u003c)i"));
    EXPECT_THAT(drawn.out,
                testing::Not(testing::ContainsRegex("[ \"]<[bi]>[:,\"]")));
  }
}

TEST(SecondReader, ReadsTheGoldenFile) {
  const Outcome read =
      Execute({"python3", SourcePath("tests/interop/formats/second_reader.py"),
               SourcePath("tests/unit/formats/golden/v1.cairn")});
  EXPECT_EQ(read.out,
            "module 00112233445566778899aabbccddeeff01020000 /usr/bin/app\n"
            "module 07 [kernel]\nmodule 72756e2d31 [jit]\n"
            "app;step() 200\nb\uFFFD;? 6\n")
      << read;
}

}  // namespace
}  // namespace cairn::test
