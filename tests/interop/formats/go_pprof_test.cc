// For every sample type of a pprof file, cairn's figures are `go tool pprof`'s.

#include <re2/re2.h>

#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"
#include "tests/unit/formats/pprof_sketch.h"

namespace cairn::test {
namespace {

using ::testing::HasSubstr;

// By function: its self and total amounts. "" has the profile's total.
using TopTable = std::map<std::string, std::pair<int64_t, int64_t>>;

class GoPprof : public testing::Test {
 protected:
  void SetUp() override { REQUIRE(Shell("command -v go").status == 0, "go"); }

  std::string Pprof(const std::string& arguments) {
    return dir_.Run("PPROF_TMPDIR=$PWD go tool pprof -symbolize=none " +
                    arguments + " 2>/dev/null");
  }
  std::string Own(const std::string& arguments) {
    return dir_.Run(absl::StrCat(CairnPath(), " ", arguments, " 2>/dev/null"));
  }

  // "samples/count cpu/nanoseconds", as pprof lists them.
  std::vector<std::string> TypesOf(const std::string& file) {
    std::string types;
    EXPECT_TRUE(
        RE2::PartialMatch(Pprof("-raw " + file), "Samples:\n(.*)", &types));
    RE2::Replace(&types, R"(\[dflt\])", "");
    return absl::StrSplit(types, ' ');
  }

  TopTable Theirs(const std::string& type, const std::string& files) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(type, '/');
    const std::string text =
        Pprof(absl::StrCat("-top -nodefraction=0 -sample_index=", parts.first,
                           " -unit=", parts.second, " ", files));
    TopTable table;
    RE2::PartialMatch(text, R"( of (\d+)\S* total)", &table[""].second);
    const RE2 row(
        R"((?m)^ *(-?\d+)\S* +\S+% +\S+% +(-?\d+)\S* +\S+% +(.+?)(?: \(\S*inline\))?$)");
    re2::StringPiece rest(text);
    std::pair<int64_t, int64_t> amounts;
    for (std::string name; RE2::FindAndConsume(&rest, row, &amounts.first,
                                               &amounts.second, &name);) {
      table[name] = amounts;
    }
    return table;
  }

  // Adds to `table`, with `sign`.
  void AddOurs(const std::string& metric, const std::string& files,
               TopTable& table, int sign = 1) {
    const auto json = nlohmann::json::parse(
        Own(absl::StrCat("report --json -n 0 --metric ", metric, " ", files)));
    table[""].second += json["total"].get<int64_t>();
    for (const auto& row : json["rows"]) {
      // A sample without frames is in pprof's total and in none of its rows.
      if (row["name"] == "[unknown]") continue;
      auto& [self, total] = table[row["name"]];
      self += sign * row["self"].get<int64_t>();
      total += sign * row["total"].get<int64_t>();
    }
  }
  TopTable Ours(const std::string& metric, const std::string& files) {
    TopTable table;
    AddOurs(metric, files, table);
    return table;
  }

  // As it is, and again when cairn has merged, stored and exported it.
  void ExpectTheSameFigures(const std::string& file) {
    Own(absl::StrCat("merge -o twice.cairn ", file, " ", file));
    Own("export -o twice.pb.gz twice.cairn");
    const std::vector<std::string> types = TypesOf(file);
    EXPECT_EQ(TypesOf("twice.pb.gz"), types);
    for (const std::string& type : types) {
      SCOPED_TRACE(absl::StrCat(type, " of ", file));
      TopTable theirs = Theirs(type, file);
      EXPECT_EQ(Ours(type, file), theirs);
      for (auto& [name, amounts] : theirs) {
        amounts = {2 * amounts.first, 2 * amounts.second};
      }
      EXPECT_EQ(Theirs(type, "twice.pb.gz"), theirs);
    }
    // pprof merges only files whose types and periods agree.
    EXPECT_THAT(Pprof("-raw twice.pb.gz " + file), HasSubstr("Samples:"));
  }

  TempDir dir_;
};

TEST_F(GoPprof, AgreesOnEveryProfileThatGoWrites) {
  dir_.Run("GOCACHE=$PWD/cache GOPATH=$PWD/go go run " +
           SourcePath("tests/interop/formats/programs/profiles.go"));
  for (const std::string name :
       {"cpu", "heap", "allocs", "mutex", "block", "goroutine"}) {
    const std::string file = name + ".pb.gz";
    EXPECT_GT(Theirs(TypesOf(file).back(), file).size(), 2) << file;
    ExpectTheSameFigures(file);
  }
  EXPECT_EQ(Ours("cpu", "cpu.pb.gz"), Theirs("samples/count", "cpu.pb.gz"));
  EXPECT_EQ(Ours("alloc", "heap.pb.gz"),
            Theirs("alloc_space/bytes", "heap.pb.gz"));
  EXPECT_EQ(Ours("live", "heap.pb.gz"),
            Theirs("inuse_space/bytes", "heap.pb.gz"));
  // With no flag, each shows what pprof would.
  EXPECT_THAT(
      Own("report -n 1 heap.pb.gz"),
      testing::AllOf(testing::StartsWith("live: "), HasSubstr("main.keep")));
  EXPECT_THAT(Own("report -n 1 allocs.pb.gz"), testing::StartsWith("alloc: "));
  EXPECT_THAT(Own("report -n 1 mutex.pb.gz"),
              HasSubstr("sync.(*Mutex).Unlock"));
  EXPECT_THAT(Own("report goroutine.pb.gz"),
              testing::StartsWith("goroutine: "));
}

PprofSketch RandomPprof(uint32_t seed, bool with_negatives) {
  std::mt19937 random(seed);
  const auto below = [&](uint32_t bound) { return random() % bound; };
  PprofSketch sketch;
  sketch.types = {
      "samples/count",       "cpu/nanoseconds",    "wall/microseconds",
      "contentions/count",   "delay/milliseconds", "alloc_space/bytes",
      "inuse_objects/count", "calls/count",        "energy/joules"};
  std::ranges::shuffle(sketch.types, random);
  sketch.types.resize(1 + below(4));
  sketch.period_type = below(2) == 0 ? "cpu/nanoseconds" : "ticks/seconds";
  sketch.period = below(2) == 0 ? 10'000'000 : INT64_MAX;
  if (below(2) == 0) sketch.drop_frames = "f[1-3]";
  if (below(2) == 0) sketch.keep_frames = "f2";
  for (int i = 0; i < 40; ++i) {
    auto& [stack, values] = sketch.samples.emplace_back();
    for (int depth = below(7); depth > 0; --depth) {
      absl::StrAppend(&stack,
                      stack.empty()   ? ""
                      : below(4) == 0 ? ">"
                                      : ";",
                      "f", below(12));
    }
    while (values.size() < sketch.types.size()) {
      const int64_t size = below(4) == 0 ? 0 : below(100'000);
      values.push_back(with_negatives && below(3) == 0 ? -size : size);
    }
  }
  return sketch;
}

TEST_F(GoPprof, AgreesOnGeneratedProfiles) {
  for (uint32_t seed = 0; seed < 12; ++seed) {
    const std::string file = absl::StrCat(seed, ".pb");
    dir_.Write(file, RandomPprof(seed, false).Bytes());
    ExpectTheSameFigures(file);
  }
}

TEST_F(GoPprof, AgreesOnProfilesWithNegativeValues) {
  const auto functions = [](TopTable table) {
    std::erase_if(table, [](const auto& row) {
      return row.first.empty() || row.second == std::pair<int64_t, int64_t>();
    });
    return table;
  };
  for (uint32_t seed = 0; seed < 6; ++seed) {
    const PprofSketch sketch = RandomPprof(seed, true);
    dir_.Write("in.pb", sketch.Bytes());
    Own("export -o out.pb.gz in.pb");
    for (const std::string& type : sketch.types) {
      SCOPED_TRACE(absl::StrCat(type, " of seed ", seed));
      TopTable ours = Ours(type, "in.pb");
      AddOurs(type.substr(0, type.find('/')) + ":negative", "in.pb", ours, -1);
      const TopTable theirs = functions(Theirs(type, "in.pb"));
      EXPECT_EQ(functions(ours), theirs);
      EXPECT_EQ(functions(Theirs(type, "out.pb.gz")), theirs);
    }
  }
}

}  // namespace
}  // namespace cairn::test
