// The commands, on profiles that have language frames.

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "tests/interop/views/saved_profiles.h"

namespace cairn::test {
namespace {

using nlohmann::json;
using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

// Three functions called "read": in two files under `folder`, and in a library.
ProfileSketch Shop(const std::string& folder, int line, int in_cart) {
  const std::string top = "start|loop|py:" + folder +
                          "/shop.py:main@5|PyObject_Call|loop|py:" + folder;
  ProfileSketch sketch;
  sketch.In("app")
      .Run(top + "/cart.py:read@" + std::to_string(line), in_cart)
      .Run(top + "/io.py:read@31", 300)
      .Run(top + "/io.py:read@32|so:read", 100);
  return sketch;
}

class LanguageFramesTest : public SavedProfiles {
 protected:
  static constexpr char kMixed[] =
      "app;start;main;read 900\napp;start;main;read;read 100\n";
  const std::string shop_ = Save("shop.cairn", Shop("/srv", 12, 600));
};

TEST_F(LanguageFramesTest, TheFlagChoosesBeforePatternsApply) {
  EXPECT_EQ(Output({"export", "--ignore", "loop", shop_}), kMixed);
  EXPECT_EQ(Output({"export", "--frames", "native", "--focus", "read", shop_}),
            "app;start;loop;PyObject_Call;loop;read 100\n");
  EXPECT_EQ(Output({"export", "--frames", "language", "--lines", shop_}),
            "app;main (shop.py:5);read (cart.py:12) 600\n"
            "app;main (shop.py:5);read (io.py:31) 300\n"
            "app;main (shop.py:5);read (io.py:32) 100\n");
  EXPECT_EQ(Cairn({"report", "--frames", "both", shop_}).status, 2);

  const Outcome none = Cairn({"export", "--frames", "language", two_seconds_});
  EXPECT_EQ(none.out, Output({"export", two_seconds_}));
  EXPECT_THAT(none.err, HasSubstr("no language frames"));
}

TEST_F(LanguageFramesTest, FunctionsOfOneNameStayApartByFile) {
  EXPECT_THAT(RowsOf(Output({"report", "--top", "3", shop_})),
              ElementsAre(HasSubstr("cpu: 1,000 samples"),
                          "SELF TOTAL SAMPLES MODULE FUNCTION",
                          "60.00% 60.00% 600 cart.py read",
                          "30.00% 40.00% 300 io.py read",
                          "10.00% 10.00% 100 lib.so read"));
  EXPECT_THAT(RowsOf(Output({"report", "--callers", "read", shop_})),
              Contains("100.00% 100.00% 1,000 main"));
  EXPECT_THAT(RowsOf(Output({"report", "--callers", "read (lib.so)", shop_})),
              Contains("100.00% 10.00% 100 read (io.py)"));
}

TEST_F(LanguageFramesTest, AFunctionMatchesAcrossFoldersAndLines) {
  const std::string moved = Save("moved.cairn", Shop("/opt/v2", 47, 1600));
  EXPECT_THAT(
      RowsOf(Output({"diff", shop_, moved})),
      Contains(
          "60.00% 80.00% +20.00% 60.00% 80.00% +20.00% grew cart.py read"));
  EXPECT_THAT(RowsOf(Output({"report", shop_, moved})),
              Contains(EndsWith(" 2,200 cart.py read")));
}

TEST_F(LanguageFramesTest, MergeKeepsEveryFrameOnlyInARawProfile) {
  for (const std::string name : {"m.cairn", "m.pb.gz", "m.folded"}) {
    ASSERT_EQ(Cairn({"merge", "-o", folder_ / name, shop_}).status, 0);
    EXPECT_EQ(Output({"export", folder_ / name}), kMixed) << name;
  }
  EXPECT_EQ(Output({"export", "--frames", "native", folder_ / "m.cairn"}),
            Output({"export", "--frames", "native", shop_}));
  EXPECT_THAT(Output({"export", "--lines", folder_ / "m.pb.gz"}),
              HasSubstr(";read (cart.py:12) 600\n"));
}

TEST_F(LanguageFramesTest, CompilersSeeTheInterpreter) {
  ProfileSketch sketch;
  sketch.In("app").Run("loop|py:a.py:f", 7);
  sketch.profile.frames.Mutable(FrameId(0)).names.symbol =
      sketch.profile.InternString("loop");
  const std::string file = Save("loop.cairn", sketch);
  EXPECT_THAT(Cairn({"export", "-f", "bolt", "--frames", "language", file}).out,
              HasSubstr(" loop 0 7\n"));
  ASSERT_EQ(Cairn({"merge", "-o", folder_ / "m.fdata", file}).status, 0);
  EXPECT_THAT(Shell("cat " + (folder_ / "m.fdata")).out,
              HasSubstr(" loop 0 7\n"));
}

TEST_F(LanguageFramesTest, AnyNameAndFileStayText) {
  ProfileSketch sketch;
  sketch.In("app").Run("loop|py:/é/<a>;\"\n\xff.py:<größe>;\"\n_[k]@12", 1);
  const std::string file = Save("odd.cairn", sketch);
  EXPECT_EQ(Output({"export", "--lines", file}),
            "app;<größe>:\" _[k] (<a>:\" \uFFFD.py:12) 1\n");
  EXPECT_EQ(json::parse(Output(
                {"export", "-f", "speedscope", file}))["shared"]["frames"][0],
            json({{"name", "<größe>;\" _[k]"},
                  {"file", "/é/<a>;\" \uFFFD.py"},
                  {"line", 10}}));
  EXPECT_THAT(Output({"export", "-f", "svg", file}),
              HasSubstr("; /é/&lt;a&gt;;\" \uFFFD.py:10)</title>"));
}

}  // namespace
}  // namespace cairn::test
