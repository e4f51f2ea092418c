#include <string>

#include "absl/strings/str_cat.h"
#include "tests/interop/views/saved_profiles.h"

namespace cairn::test {
namespace {

// Gives the label to the thread that was added last.
void Label(ProfileSketch& sketch, const std::string& key,
           const std::string& value) {
  Profile& profile = sketch.profile;
  profile.threads.Mutable(ThreadId(profile.threads.size() - 1))
      .labels.emplace_back(profile.InternString(key),
                           profile.InternString(value));
}

// Makes the pages; the checks in page/ use them as a person would.
class PageTest : public SavedProfiles {
 protected:
  void CheckIn(const std::string& browser) {
    MakePagesOfThreads();
    MakePagesOfNames();
    MakePageOfCalls();
    MakeLargePages();
    MakeComparisons();
    const Outcome outcome =
        Execute({"node", SourcePath("tests/interop/views/page/main.mjs"),
                 browser, folder_.path()});
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  }

 private:
  void Export(const std::string& name, const ProfileSketch& sketch) {
    Output({"export", "-o", folder_ / name, Save(name + ".cairn", sketch)});
  }
  void Export(const std::string& name, const std::string& folded) {
    Output({"export", "-o", folder_ / name, folder_.Write("stacks", folded)});
  }
  void Diff(const std::string& name, const std::string& before,
            const std::string& after, const Arguments& flags = {}) {
    Output(Arguments{"diff", "-o", folder_ / name} + flags +
           Arguments{folder_.Write("before", before),
                     folder_.Write("after", after)});
  }

  void MakePagesOfThreads() {
    Output({"export", "-o", folder_ / "two.html", two_seconds_});
    Output({"export", "-o", folder_ / "web.html", "--pid", "10", two_seconds_});
    Cairn({"export", "-o", folder_ / "empty.html", "--pid", "7", two_seconds_});

    ProfileSketch pods;
    pods.profile.info.labels = {{"env", "prod"}};
    Label(pods.In(10, 10, "web", "web").Run("serve", 60), "pod", "shop");
    Label(pods.In(11, 11, "web", "web").Run("serve", 30), "pod", "shop");
    Label(pods.In(20, 20, "sh", "sh").Run("main", 10), "pod", "cron");
    pods.In(10, 12, "web", "idle")
        .Wait("sleep", SampleKind::kBlocked, 50 * kNanosPerMilli);
    Export("labels.html", pods);
  }

  void MakePagesOfNames() {
    ProfileSketch hostile;
    hostile.profile.info.properties = {{"command", "</title><img src=x>"}};
    hostile.In(1, 1, "</script><b>", "<!--<script>")
        .Run("<img src=x onerror=alert(1)>|\"&amp;\\\xff\n\uFFFF", 1);
    Label(hostile, "<b>", "</script><img>");
    hostile.In(2, 2, "", "").Run("f", 1);
    Export("hostile.html", hostile);
    Export("hostile.svg", hostile);

    Export("script.html", ProfileSketch()
                              .In("app")
                              .Run("loop|py:/srv/cart.py:read@12|so:read", 6)
                              .Run("loop|py:/srv/<b>io.py:read@31", 4));
    Export("names.html",
           "std::vector<int, std::allocator<int> >::push_back(int const&) 3\n"
           "io.netty.channel.HandlerContext.fireRead 2\n"
           "a_function_with_a_very_long_name.isra.0 1\n");
    Export("template.html", ProfileSketch().In("app").Run(
                                "so:f<" + std::string(2'000, 'T') + ">()", 1));
    Export("operators.html",
           "A::operator() 62\nB::operator+ 19\nf(int*) 12\nfint 7\n");
  }

  // With what `report` says of two functions. One of them is recursive.
  void MakePageOfCalls() {
    ProfileSketch calls;
    calls.In("app")
        .Run("main|load|malloc|lock", 40)
        .Run("main|load", 10)
        .Run("main|parse|expr@21|expr@21|expr@22|malloc|brk", 15)
        .Run("main|parse|expr@21|expr@23", 15)
        .Run("main|eval|expr@22|malloc", 10)
        .Run("main|eval|expr@24^grow@3|malloc|lock", 5)
        .Run("main|expr@24^grow@3|malloc", 5);
    Export("calls.html", calls);
    for (const std::string function : {"malloc", "expr"}) {
      for (const std::string side : {"callers", "callees"}) {
        folder_.Write(absl::StrCat(function, ".", side),
                      Output({"report", "--" + side, function,
                              folder_ / "calls.html.cairn"}));
      }
    }
  }

  void MakeLargePages() {
    std::string large;
    std::string long_names;
    for (int i = 0; i < 20'000; ++i) {
      absl::StrAppend(&large, "a", i % 7, ";b", i % 100, ";c", i,
                      ";d;e;f;g 1\n");
      absl::StrAppend(&long_names, "main;", std::string(600, 'x'), i,
                      i % 100 == 0 ? "needle" : "", " 1\n");
    }
    for (int i = 0; i < 5'000; ++i) large += "recurse;";
    Export("large.html", large + "bottom 20000\n");
    Export("long.html", long_names);

    std::string narrow = "main;hot 96000\n";
    for (int i = 0; i < 100; ++i) {
      absl::StrAppend(&narrow, "main;step", i, ";rare", i, " 40\n");
    }
    Export("narrow.html", narrow);
  }

  void MakeComparisons() {
    Diff("diff.html", "a 200\nb 500\nc 200\ngone 100\n",
         "a 1000\nb 590\nc 410\n");
    Diff("slower.html", "a 990\nb 10\n", "a 1980\nb 20\n");
    Diff("absolute.html", "a 990\nb 10\n", "a 1980\nb 20\n", {"--absolute"});

    // The largest change is spread over more callees than the table lists.
    std::string before = "steady 7700\nold 800\n";
    std::string after = "steady 5000\nfresh 500\n";
    for (int i = 0; i < 150; ++i) {
      absl::StrAppend(&before, "spread;piece", i, " 10\n");
      absl::StrAppend(&after, "spread;piece", i, " 30\n");
    }
    Diff("moved.html", before, after);
  }
};

TEST_F(PageTest, WorksInChromium) {
  REQUIRE(Shell("command -v chromium && command -v node").status == 0,
          "chromium and node");
  CheckIn("chromium");
}

TEST_F(PageTest, WorksInFirefox) {
  REQUIRE(Shell("command -v firefox-esr && command -v node").status == 0,
          "firefox-esr and node");
  CheckIn("firefox");
}

}  // namespace
}  // namespace cairn::test
