#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "tests/interop/views/saved_profiles.h"
#include "tests/support/folded.h"

namespace cairn::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

Arguments MetricIn(const Arguments& view) {
  return !view.empty() && view[0] == "--metric" ? Arguments{view[0], view[1]}
                                                : Arguments{};
}

using ViewCommandsTest = SavedProfiles;

TEST_F(ViewCommandsTest, EveryFilterHoldsForEveryFormat) {
  const std::pair<Arguments, uint64_t> views[] = {
      {{}, 2000},
      {{"--pid", "20,30"}, 500},
      {{"--comm", "worker,backup"}, 1000},
      {{"--focus", "^serve$", "--ignore", "hash"}, 800},
      {{"--from", "1", "--to", "1.5"}, 575},
      {{"--from", "2023-11-14T22:13:21Z", "--to", "1500ms"}, 575},
      {{"--metric", "off-cpu", "--from", "1.5"}, 303'000},
      {{"--metric", "wall", "--threads"}, 2'700'000}};
  for (const auto& [view, total] : views) {
    SCOPED_TRACE(testing::PrintToString(view));
    const auto export_as = [&, &view = view](const std::string& format) {
      return Output(Arguments{"export", "-f", format, two_seconds_} + view);
    };
    EXPECT_EQ(Folded(export_as("folded")).Total(), total);
    EXPECT_THAT(absl::StrReplaceAll(export_as("svg"), {{",", ""}}),
                HasSubstr("<title>all (" + std::to_string(total) + " "));
    const Outcome pprof =
        Cairn(Arguments{"export", "-f", "folded", "-"} + MetricIn(view),
              export_as("pprof"));
    EXPECT_EQ(Folded(pprof.out).Total(), total);
    const json speedscope = json::parse(export_as("speedscope"));
    uint64_t weights = 0;
    for (const json& thread : speedscope["profiles"]) {
      for (const uint64_t weight : thread["weights"]) weights += weight;
    }
    EXPECT_EQ(weights, total);
  }
  EXPECT_THAT(
      Output({"export", "-f", "html", "--comm", "backup", two_seconds_}),
      testing::AllOf(HasSubstr("\"compress\""), Not(HasSubstr("vfs_write")),
                     Not(HasSubstr("\"worker\""))));
}

TEST_F(ViewCommandsTest, InlineAndLineFlagsHoldInEveryView) {
  for (const Arguments& view :
       std::vector<Arguments>{{"report"},
                              {"diff", two_seconds_},
                              {"export", "-f", "folded"},
                              {"export", "-f", "svg"},
                              {"export", "-f", "html"},
                              {"export", "-f", "speedscope"}}) {
    SCOPED_TRACE(testing::PrintToString(view));
    const auto shown = [&](const Arguments& flags) {
      return Output(view + flags + Arguments{two_seconds_});
    };
    EXPECT_THAT(shown({}), Not(ContainsRegex("app\\.c:|hash_\\[i]")));
    EXPECT_THAT(shown({"--lines"}), HasSubstr("hash (app.c:3)"));
    EXPECT_THAT(shown({"--annotate"}), HasSubstr("hash_[i]"));
    EXPECT_THAT(shown({"--lines", "--no-inline"}),
                testing::AllOf(HasSubstr("parse (app.c:9)"),
                               Not(HasSubstr("hash (app.c:3)"))));
  }
}

TEST_F(ViewCommandsTest, SvgStacksCalleesOnTheirCallersInProportion) {
  const std::string svg = Output(
      {"export", "-f", "svg", folder_.Write("in", "a;b 2\na 1\nc;d 1\n")});
  for (
      const char* box :
      {R"(<title>a (3 samples, 75.00%)</title><rect x="10.0" y="73" width="884.4")",
       R"(<title>b (2 samples, 50.00%)</title><rect x="10.0" y="56" width="589.4")",
       R"(<title>d (1 samples, 25.00%)</title><rect x="895.0" y="56" width="294.4")"}) {
    EXPECT_THAT(svg, HasSubstr(box));
  }
}

TEST_F(ViewCommandsTest, InfoSaysWhatWasLostAndWhereWalksStop) {
  ProfileSketch sketch;
  sketch.In("app")
      .Run("main|f", 6)
      .Run("+10|f", 2, kNoTime, CAIRN_STOP_BAD_FRAME)
      .Run("k:kthread", 4, kNoTime, CAIRN_STOP_NO_USER_STACK);
  sketch.profile.info.lost = {{"ring_full", 3}, {"throttled", 1}};
  sketch.profile.modules.Mutable(ModuleId(0)).name_source = "/dbg/app.debug";
  const std::string file = Save("in", sketch);

  const json info = json::parse(Output({"info", "--json", file}));
  EXPECT_EQ(info["format_version"], 1);
  EXPECT_EQ(info["samples"], 12);
  EXPECT_EQ(info["lost"], 4);
  EXPECT_EQ(info["lost_by_cause"]["ring_full"], 3);
  EXPECT_EQ(info["complete_share"], 0.75);
  EXPECT_EQ(info["stop_reasons"],
            json({{"complete", 6}, {"bad_frame", 2}, {"no_user_stack", 4}}));
  EXPECT_EQ(info["modules"][0]["path"], "/bin/app");
  EXPECT_EQ(info["modules"][0]["build_id"], "01ab");
  EXPECT_EQ(info["modules"][0]["stopped_walks"], 2);
  EXPECT_THAT(
      RowsOf(Output({"info", file})),
      testing::IsSupersetOf(
          {"Lost: 4 (25.0%): ring_full 3, throttled 1",
           "Stacks: 75.0% complete; of the walks that stop short, all in app",
           "Names: 10.0% of frames unnamed; of those, all in app",
           "66.67% 12.50% 01ab /bin/app /dbg/app.debug"}));
}

TEST_F(ViewCommandsTest, InfoKeepsWaitsOutOfSelf) {
  EXPECT_THAT(
      RowsOf(Output({"info", two_seconds_})),
      testing::IsSupersetOf({testing::StartsWith("SELF CPU "),
                             testing::StartsWith("25.00% 0.00% - [kernel]")}));
  EXPECT_EQ(json::parse(Output({"info", "--json",
                                two_seconds_}))["modules"][0]["self_samples"],
            1500);
}

TEST_F(ViewCommandsTest, ReadsWhatRecordWritesIfNoFileIsNamed) {
  Save("profile.cairn", TwoSeconds());
  for (const char* command : {" report", " export", " info"}) {
    EXPECT_EQ(
        Shell("cd " + folder_.path() + " && " + CairnPath() + command).out,
        Shell(CairnPath() + command + " " + two_seconds_).out);
  }
}

TEST_F(ViewCommandsTest, ErrorsNameTheirCause) {
  const std::string plain = folder_.Write("plain", "main 1\n");
  const std::tuple<Arguments, int, std::string> cases[] = {
      {{"export", "-f", "png", plain}, 2, "give -f one of folded"},
      {{"export", "-o", folder_ / "x.png", plain}, 2, "names no format"},
      {{"export", "--focus", "(", plain}, 2, "--focus needs a regular"},
      {{"export", "--pid", "x", plain}, 2, "--pid needs numbers"},
      {{"report", "--metric", "heat", plain}, 2, "no metric 'heat'"},
      {{"report", "--top", "-1", plain}, 2, "--top needs"},
      {{"report", "--top", "1.5", plain}, 2, "'1.5' is not a whole number"},
      {{"report", "--to", "", plain}, 2, "--to: '' is not a number"},
      {{"report", "--by", "label:", plain}, 2, "--by is function,"},
      {{"report", "--by", "label:env", plain}, 1, "has no labels"},
      {{"report", "--label", "env", plain}, 2, "needs KEY=VALUE"},
      {{"report", "--depth", "2", plain}, 2, "--depth needs --callers"},
      {{"report", "--callers", "a", "--callees", "a", plain}, 2, "only one of"},
      {{"report", "--from", "-1", plain}, 2, "is not a number of seconds"},
      {{"report", "--from", "2", "--to", "1s", plain}, 2, "must be after"},
      {{"diff", plain}, 2, "give two profiles"},
      {{"diff", "--fail-above", "nan", plain, plain}, 2, "needs a percentage"},
      {{"diff", "--before", "1", plain, plain}, 2, "a window is FROM..TO"},
      {{"report", "[a,b]"}, 1, "[a,b]: cannot open"},
      {{"report", "--metric", "off-cpu", plain}, 1, "record with --off-cpu"},
      {{"report", "--metric", "calls", plain},
       1,
       "plain: the profile counts no calls; 'cairn trace"},
      {{"report", "--debug-dir", folder_ / "none", plain}, 1, "--debug-dir"},
      {{"export", "-f", "svg", "-o", plain, plain}, 2, "is an input"},
      {{"diff", "-o", folder_ / "./plain", plain, plain}, 2, "is an input"},
      {{"reprot", plain}, 2, "no subcommand 'reprot'"},
      {{"report", "--callers", "zzz", plain}, 1, "no function 'zzz'"},
      {{"export", "--comm", "nobody", plain}, 0, "no cpu samples match"}};
  for (const auto& [arguments, status, message] : cases) {
    const Outcome outcome = Cairn(arguments);
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(outcome.out, "");
  }
  EXPECT_EQ(Output({"help", "diff"}), Output({"diff", "--help"}));
  for (const char* command :
       {" report ", " export ", " info ", " info --help "}) {
    const Outcome outcome =
        Shell(CairnPath() + command + plain + " >/dev/full");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("No space left on device"));
  }
}

}  // namespace
}  // namespace cairn::test
