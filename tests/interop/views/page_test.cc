#include <string>

#include "absl/strings/str_cat.h"
#include "tests/interop/views/saved_profiles.h"

namespace cairn::test {
namespace {

// Makes the pages; page_checks.mjs uses them as a person would.
using PageTest = SavedProfiles;

TEST_F(PageTest, WorksInChromium) {
  REQUIRE(Shell("command -v chromium && command -v node").status == 0,
          "chromium and node");
  const auto export_page = [&](const std::string& name,
                               const std::string& profile) {
    Output({"export", "-o", folder_ / name, profile});
  };
  export_page("two.html", two_seconds_);

  ProfileSketch hostile;
  hostile.profile.info.properties = {{"command", "</title><img src=x>"}};
  hostile.In(1, 1, "</script><b>", "<!--<script>")
      .Run("<img src=x onerror=alert(1)>|\"&amp;\\\xff\n\uFFFF", 1)
      .In(2, 2, "", "")
      .Run("f", 1);
  export_page("hostile.html", Save("hostile.cairn", hostile));
  export_page("hostile.svg", folder_ / "hostile.cairn");

  ProfileSketch script;
  script.In("app")
      .Run("loop|py:/srv/cart.py:read@12|so:read", 6)
      .Run("loop|py:/srv/<b>io.py:read@31", 4);
  export_page("script.html", Save("script.cairn", script));

  std::string large;
  for (int i = 0; i < 20'000; ++i) {
    absl::StrAppend(&large, "a", i % 7, ";b", i % 100, ";c", i, ";d;e;f;g 1\n");
  }
  for (int i = 0; i < 5'000; ++i) large += "recurse;";
  export_page("large.html", folder_.Write("large", large + "bottom 20000\n"));

  export_page(
      "names.html",
      folder_.Write(
          "names",
          "std::vector<int, std::allocator<int> >::push_back(int const&) 3\n"
          "io.netty.channel.HandlerContext.fireRead 2\n"
          "a_function_with_a_very_long_name.isra.0 1\n"));
  Output({"diff", "-o", folder_ / "diff.html",
          folder_.Write("before", "a 200\nb 500\nc 200\ngone 100\n"),
          folder_.Write("after", "a 1000\nb 590\nc 410\n")});
  Cairn({"export", "-o", folder_ / "empty.html", "--pid", "7", two_seconds_});

  const Outcome outcome =
      Execute({"node", SourcePath("tests/interop/views/page_checks.mjs"),
               folder_.path()});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

}  // namespace
}  // namespace cairn::test
