// Real recordings, given to the tools that each format is for.

#include <re2/re2.h>

#include <bit>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/support/expectations.h"
#include "tests/support/folded.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"
#include "tests/unit/formats/test_profiles.h"

namespace cairn::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

// The sum of the numbers that the pattern's one group finds.
uint64_t SumOf(const std::string& pattern, const std::string& text) {
  const RE2 regex("(?m)" + pattern);
  re2::StringPiece rest(text);
  uint64_t sum = 0;
  for (uint64_t n = 0; RE2::FindAndConsume(&rest, regex, &n);) sum += n;
  return sum;
}

// The counts of an LLVM sample profile that are not 0, by "f/3: g/1.2".
std::map<std::string, uint64_t> CountsByLine(const std::string& text) {
  std::map<std::string, uint64_t> counts;
  std::vector<std::string> path;
  for (const absl::string_view view : absl::StrSplit(text, '\n')) {
    const std::string line(view);
    std::string indent;
    std::string name;
    uint64_t count = 0;
    if (RE2::FullMatch(line, R"(( +)(\S+): (\d+)(?: .*)?)", &indent, &name,
                       &count)) {
      path.resize(indent.size());
      if (count > 0) counts[absl::StrJoin(path, "/") + "/" + name] = count;
    } else if (RE2::FullMatch(line, R"(( *)(.+?)(?::\d+)+)", &indent, &name)) {
      path.resize(indent.size());
      path.push_back(name);
    }
  }
  return counts;
}

class RealTools : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }

  // Runs a script in the test's folder, and gives all that it printed.
  std::string Sh(const std::string& script) {
    return dir_.Run(
        absl::StrCat("exec 2>&1; export PPROF_TMPDIR=$PWD; cairn() { ",
                     CairnPath(), " \"$@\"; }; ", script));
  }

  std::string Compile(const std::string& flags,
                      const std::string& program = "mixer") {
    return Sh(absl::StrCat(
        "clang++-19 -O2 -fno-unroll-loops -Wl,--build-id=sha1 ", flags, " -o ",
        program, " ", SourcePath("tests/interop/formats/programs/mixer.cc")));
  }

  void Record(const std::string& name = "a.cairn",
              const std::string& flags = "-F 3000") {
    Sh(absl::StrCat("cairn record ", flags, " -o ", name,
                    " -- ./mixer 5000000"));
  }

  std::string BuildId() {
    return Sh("llvm-readelf-19 -n mixer | awk '/Build ID/ { printf $3 }'");
  }

  // Self samples by ELF address.
  std::map<uint64_t, uint64_t> AddressesInMixer(
      const std::string& name = "a.cairn") {
    const Profile profile = *Import(dir_.Read(name));
    std::map<uint64_t, uint64_t> counts;
    for (const Sample& sample : profile.samples) {
      if (sample.stack == StackId()) continue;
      const Frame& leaf = profile.frames[profile.stacks[sample.stack].frame];
      const Module& module = profile.modules[leaf.module];
      if (module.basename() != "mixer") continue;
      counts[ToElfAddress(module.segments, leaf.offset)->value()] +=
          sample.count;
    }
    return counts;
  }

  uint64_t SamplesInMixer() {
    uint64_t total = 0;
    for (const auto& [address, count] : AddressesInMixer()) total += count;
    EXPECT_GT(total, 200);
    return total;
  }

  void ExpectProfdataReads(const std::string& tool, const std::string& flag) {
    Compile("");
    Record();
    Sh(absl::StrCat("cairn export --binary mixer -o a.profraw a.cairn ", flag));
    EXPECT_THAT(Sh(absl::StrCat(tool, " show --binary-ids a.profraw")),
                HasSubstr("Binary IDs: \n" + BuildId() + "\n"));
    const std::string merged =
        Sh(absl::StrCat(tool, " merge -o m.profdata a.profraw a.profraw; ",
                        tool, " show --all-functions m.profdata"));
    EXPECT_THAT(merged, HasSubstr("_Z5Heavyjl:"));
    EXPECT_EQ(SumOf(R"(Function count: (\d+))", merged), 2 * SamplesInMixer());
  }

  Folded Stacks(const std::string& name) { return Folded::Export(dir_ / name); }

  // A start-up stub may be sampled, and left out for want of a symbol.
  static constexpr double kStubSamples = 2;
  static constexpr char kForProfiling[] = "-g -fdebug-info-for-profiling";
  TempDir dir_;
};

TEST_F(RealTools, MergeJoinsRunsAcrossAslrAndKeepsBuildsApart) {
  Compile(kForProfiling);
  Record("a.cairn");
  Record("b.cairn");
  Sh("cairn merge -o same.cairn a.cairn b.cairn");
  auto expected = AddressesInMixer("a.cairn");
  for (const auto& [at, count] : AddressesInMixer("b.cairn"))
    expected[at] += count;
  EXPECT_EQ(AddressesInMixer("same.cairn"), expected);
  EXPECT_EQ(Sh("cairn info --json same.cairn | grep -c 'path.*/mixer'"), "1\n");

  const std::string first_id = BuildId();
  Compile("-O1 -g");
  Record("c.cairn");
  Sh("cairn merge -o both.cairn a.cairn c.cairn");
  EXPECT_EQ(Stacks("both.cairn").Total(),
            Stacks("a.cairn").Total() + Stacks("c.cairn").Total());
  const std::string refusal = Sh("! cairn export -f bolt both.cairn");
  EXPECT_THAT(refusal, HasSubstr(first_id));
  EXPECT_THAT(refusal, HasSubstr(BuildId()));
  const std::string bolt = "cairn export -f bolt --binary ";
  EXPECT_EQ(Sh(bolt + first_id + " both.cairn"),
            Sh(bolt + first_id + " a.cairn"));
  EXPECT_EQ(Sh(bolt + "mixer both.cairn"), Sh(bolt + "mixer c.cairn"));
}

TEST_F(RealTools, ARecordingReadsInASecondReaderAndWhenCutShort) {
  Compile(kForProfiling);
  Record();
  const Folded whole = Stacks("a.cairn");
  const std::string second =
      Sh("python3 " + SourcePath("tests/interop/formats/second_reader.py") +
         " a.cairn");
  EXPECT_THAT(second, HasSubstr("module " + BuildId()));
  EXPECT_EQ(SumOf(R"(;.* (\d+)$)", second), whole.Total());
  EXPECT_EQ(SumOf(R"(;Scramble.* (\d+)$)", second),
            whole.Matching(";Scramble[^;]*$").Total());

  // This cuts into the names, which come last.
  EXPECT_THAT(Sh("head -c -40 a.cairn > cut.cairn; cairn report cut.cairn"),
              HasSubstr("cut short at offset"));
  EXPECT_EQ(Stacks("cut.cairn").Matching("Heavy").Total(),
            whole.Matching("Heavy").Total());
  Sh("mkdir builds; mv mixer builds");
  EXPECT_EQ(Stacks("cut.cairn").Matching("Heavy").Total(), 0);
  EXPECT_THAT(Sh("cairn report --debug-dir builds cut.cairn"),
              HasSubstr("Heavy"));
}

TEST_F(RealTools, GoPprofMergesTwoRunsIntoOneMapping) {
  Compile(kForProfiling);
  Record("a.cairn");
  Record("b.cairn");
  const std::string id = BuildId();
  Sh("rm mixer; for p in a b; do cairn export -o $p.pb.gz $p.cairn; done");
  const Folded both = Folded::Export(dir_ / "a.cairn", {dir_ / "b.cairn"});

  const std::string raw = Sh("go tool pprof -raw a.pb.gz b.pb.gz");
  EXPECT_EQ(SumOf(R"(^(\d+): 0x.*/mixer )" + id, raw), 1) << raw;
  EXPECT_EQ(SumOf(R"(^ +(\d+) +\d+: )", raw), both.Total());
  EXPECT_THAT(raw, HasSubstr("process:[mixer]"));
  EXPECT_THAT(raw, ContainsRegex(
                       "Heavy.*mixer.cc:[0-9]+ s=[1-9][0-9]*\\(_Z5Heavyjl\\)"));
  const std::string top =
      Sh("go tool pprof -top -sample_index=samples a.pb.gz b.pb.gz");
  EXPECT_EQ(SumOf(R"((\d+) +\S+% +Heavy)", top), both.Matching("Heavy").Total())
      << top;

  Sh("go tool pprof -proto -output merged.pb.gz a.pb.gz b.pb.gz");
  EXPECT_EQ(Stacks("merged.pb.gz").stacks(), both.stacks());
  Sh("cairn export --ignore Heavy -o light.pb.gz a.cairn");
  EXPECT_THAT(Sh("go tool pprof -top light.pb.gz"),
              testing::AllOf(HasSubstr("Light"), Not(HasSubstr("Heavy"))));
}

TEST_F(RealTools, LlvmProfdataShowsAndMergesProfraw) {
  ExpectProfdataReads("llvm-profdata-14", "--profraw-version 8");
  ExpectProfdataReads("llvm-profdata-19", "");
}

TEST_F(RealTools, Llvm18ReadsProfrawVersion9) {
  if (Shell("command -v micromamba").status != 0) {
    GTEST_SKIP() << "needs micromamba, since Debian has no LLVM 18";
  }
  ExpectProfdataReads(absl::StrCat("$(", SourcePath("scripts/conda-env"),
                                   " llvm-18 llvm-tools=18)/bin/llvm-profdata"),
                      "--profraw-version 9");
}

TEST_F(RealTools, PerfScriptTextHasWhatPerfReports) {
  REQUIRE(Shell("command -v perf").status == 0, "perf");
  Compile("-g", "'my mixer 2'");
  Sh("perf record -q -N -F 499 -e page-faults -e cpu-clock --call-graph dwarf "
     "-o perf.data './my mixer 2' 5000000");
  const std::string report =
      Sh("perf report --stdio -n --no-children -g none "
         "--no-inline --sort symbol");
  const std::string of_clock = report.substr(report.find("'cpu-clock"));
  const uint64_t samples = SumOf(R"(% +(\d+) +\[)", of_clock);
  ASSERT_GT(samples, 20) << report;

  // The pipe that the message gives.
  std::string pipe;
  ASSERT_TRUE(
      RE2::PartialMatch(Sh("! cairn report perf.data"), "'(perf .*)'", &pipe));
  EXPECT_EQ(SumOf(R"(^cpu: (\d+) samples of cpu-clock at 499 Hz)",
                  Sh("FILE=perf.data; " +
                     absl::StrReplaceAll(pipe, {{"FILE", "$FILE"}}))),
            samples);
  for (const char* layout : {"", "--header --ns -F +pid,+misc", "-G",
                             "-F comm,tid,event,ip,sym,dso"}) {
    SCOPED_TRACE(layout);
    Sh(absl::StrCat("perf script ", layout, " > perf.txt"));
    const Folded stacks = Folded::Export(dir_ / "perf.txt", {"--no-inline"});
    EXPECT_EQ(stacks.Count("my mixer 2"), samples);
    EXPECT_EQ(stacks.Matching(";Heavy$").Total(),
              SumOf(R"((\d+) +\[\.\] Heavy)", of_clock));
  }
  Sh("perf script > perf.txt");
  EXPECT_GT(Folded::Export(dir_ / "perf.txt", {"--annotate"})
                .Matching(R"(;main;Heavy;Mix;Scramble_\[i\]$)")
                .Total(),
            0);
  EXPECT_EQ(
      Folded::Export(dir_ / "perf.txt", {"--metric", "page-faults"}).Total(),
      SumOf(R"((?s)'page-faults.*?approx\.\): (\d+))", report));
}

TEST_F(RealTools, ClangRunsFewerInstructionsWithAnLlvmSampleProfile) {
  Compile(kForProfiling);
  Record();
  EXPECT_THAT(Sh("cairn export -f llvm-sample --binary mixer -o a.txt a.cairn"),
              Not(HasSubstr("debug information")));
  for (const std::string tool : {"llvm-profdata-14", "llvm-profdata-19"}) {
    const std::string merged = Sh(tool + " merge --sample --text a.txt a.txt");
    EXPECT_NEAR(SumOf(R"(^\S+:(\d+):0$)", merged), 2 * SamplesInMixer(),
                2 * kStubSamples);
    EXPECT_EQ(SumOf(R"(: (\d+)$)", merged), SumOf(R"(^\S+:(\d+):0$)", merged));
  }
  Sh("llvm-profdata-19 merge --sample -o a.prof a.txt");
  EXPECT_THAT(
      Compile(absl::StrCat(kForProfiling, " -fprofile-sample-use=a.prof ",
                           "-Rpass-analysis=sample-profile"),
              "tuned"),
      ContainsRegex("Applied [0-9]+ samples"));
  EXPECT_EQ(Sh("./tuned 1000"), Sh("./mixer 1000"));
  // Valgrind 3.19 cannot read clang's DWARF 5.
  const auto instructions = [&](const std::string& program) {
    return SumOf(R"(Collected : (\d+))",
                 Sh("llvm-strip-19 -o bare " + program +
                    "; valgrind --tool=callgrind ./bare 200000"));
  };
  EXPECT_LT(instructions("tuned"), instructions("mixer") * 0.96);
}

// llvm-profgen gives a line the most of any of its addresses, and cairn the
// sum. With another power of two for each address, one is the other's highest
// bit.
TEST_F(RealTools, LlvmSampleAgreesWithProfgenLineByLine) {
  for (const char* link : {"-pie", "-pie -fuse-ld=lld-19", "-no-pie"}) {
    SCOPED_TRACE(link);
    Compile(absl::StrCat(kForProfiling, " ", link));
    Record();
    Profile profile = *Import(dir_.Read("a.cairn"));
    std::map<FrameId, Sample> leaves;
    for (const Sample& sample : std::exchange(profile.samples, {})) {
      const FrameId leaf = profile.stacks[sample.stack].frame;
      if (sample.stack == StackId() ||
          profile.frames[leaf].names.lines.empty() ||
          profile.frames[leaf].names.lines[0].line == 0) {
        continue;
      }
      if (profile.modules[profile.frames[leaf].module].basename() == "mixer" &&
          leaves.size() < 50) {
        leaves.try_emplace(leaf, Sample{.thread = sample.thread,
                                        .stack = sample.stack,
                                        .count = uint64_t{1} << leaves.size()});
      }
    }
    for (const auto& [leaf, sample] : leaves) profile.AddSample(sample);
    dir_.Write("a.cairn", RawBytes(profile));
    std::string ranges = absl::StrCat(leaves.size(), "\n");
    for (const auto& [at, count] : AddressesInMixer()) {
      absl::StrAppend(&ranges, absl::Hex(at), "-", absl::Hex(at), ":", count,
                      "\n");
    }
    dir_.Write("ranges", ranges + "0\n");
    Sh("llvm-profgen-19 --binary=mixer --unsymbolized-profile=ranges "
       "--use-offset=0 --format=text --output=theirs");

    auto ours = CountsByLine(Sh("cairn export -f llvm-sample a.cairn"));
    EXPECT_GE(ours.size(), 8);
    for (auto& [line, count] : ours) count = std::bit_floor(count);
    EXPECT_EQ(ours, CountsByLine(dir_.Read("theirs")));
  }
}

TEST_F(RealTools, LlvmSampleWarnsOfMissingDebugInformation) {
  for (const auto& [flags, warning] :
       {std::pair("", "no debug information"),
        {"-gline-tables-only", "no declaration lines"},
        {"-g", "no discriminators"},
        {"-s", "has no function name"}}) {
    Compile(flags);
    Record();
    EXPECT_THAT(
        Sh("cairn export -f llvm-sample --binary mixer a.cairn || true"),
        HasSubstr(warning));
  }
}

TEST_F(RealTools, BoltOptimizesEverySampledFunction) {
  Compile("-Wl,-q");
  Record();
  Sh("cairn export --binary mixer -o a.fdata a.cairn");
  const std::string data = dir_.Read("a.fdata");
  EXPECT_NEAR(SumOf(R"( (\d+)$)", data), SamplesInMixer(), kStubSamples);
  EXPECT_THAT(data, HasSubstr("1 _ZL5Lightjl/1 "));
  const std::string log =
      Sh("/usr/lib/llvm-19/bin/llvm-bolt mixer -o bolted -data=a.fdata "
         "-reorder-blocks=ext-tsp -reorder-functions=hfsort -split-functions");
  EXPECT_EQ(SumOf(R"((\d+) out of \d+ functions in the binary)", log),
            SumOf(R"((\d+))",
                  Sh("tail -n +2 a.fdata | cut -d' ' -f2 | uniq | wc -l")))
      << log;
  EXPECT_EQ(Sh("./bolted 1000"), Sh("./mixer 1000"));
}

}  // namespace
}  // namespace cairn::test
