// `cairn top` on real workloads: in tmux, and into a pipe.

#include <unistd.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"
#include "tests/support/expectations.h"
#include "tests/support/recorder.h"

namespace cairn::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// In percent, from the first row of `name`; -1 if there is none.
double SelfShare(const std::string& table, const std::string& name) {
  double share = -1;
  RE2::PartialMatch(table, "(?m)^ *([0-9.]+)%.* " + name + "$", &share);
  return share;
}

class TopTest : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }

  std::string Tmux(const Arguments& arguments) const {
    return Execute(Arguments{"tmux", "-S", folder_ / "socket"} + arguments).out;
  }

  // In a tmux server of its own. The shell stays, to show what is left behind.
  void Start(const std::string& script) {
    server_ = std::make_unique<Subprocess>(
        Arguments{"tmux", "-S", folder_ / "socket", "-f", "/dev/null", "-D"});
    ASSERT_TRUE(Eventually(
        [&] { return access((folder_ / "socket").c_str(), F_OK) == 0; }));
    Tmux({"new-session", "-d", "-x", "100", "-y", "30", "-c", folder_.path(),
          "sh", "-c",
          "before=$(stty -g); " + script +
              "; echo \"exit $?\"; [ \"$before\" = \"$(stty -g)\" ] && echo "
              "restored; read -r _"});
  }

  std::string Screen() const { return Tmux({"-u", "capture-pane", "-p"}); }
  void Press(const Arguments& keys) const {
    Tmux(Arguments{"-u", "send-keys"} + keys);
  }
  testing::AssertionResult Shows(
      const testing::Matcher<std::string>& matcher) const {
    if (Eventually([&] { return matcher.Matches(Screen()); }))
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << Screen();
  }
  // The list, which begins with this function.
  static testing::Matcher<std::string> Leads(const std::string& name) {
    return ContainsRegex("FUNCTION\n[^\n]* " + name + "\n");
  }

  TempDir folder_;
  std::unique_ptr<Subprocess> server_;
};

TEST_F(TopTest, KeysSortFilterOpenPauseAndSave) {
  const Subprocess demo({WorkloadPath("demo"), "100"});
  const Subprocess alpha({WorkloadPath("alpha"), "100"});
  Start(absl::StrCat(CairnPath(), " top -F 999 -p ", demo.pid(), ",",
                     alpha.pid()));
  ASSERT_TRUE(Shows(ContainsRegex(" in [2-5]\\.[0-9]+ s, ")));
  Press({"p"});
  ASSERT_TRUE(Shows(HasSubstr("PAUSED")));
  const std::string paused = Screen();
  EXPECT_THAT(paused, ContainsRegex(absl::StrCat(alpha.pid(), " +alpha\n")));
  EXPECT_NEAR(SelfShare(paused, "multiply") / SelfShare(paused, "demo"), 0.3,
              0.1)
      << paused;
  EXPECT_THAT(paused, Leads("alpha_work"));
  usleep(1'500'000);
  EXPECT_EQ(Screen(), paused);

  Press({"/", "MULTx", "BSpace", "Enter"});
  ASSERT_TRUE(Shows(Leads("multiply")));
  EXPECT_THAT(Screen(), Not(HasSubstr("render")));
  Press({"Enter"});
  ASSERT_TRUE(
      Shows(ContainsRegex("CALLERS\n[^\n]* multiply\n100.00%[^\n]* "
                          "compute\n100.00%[^\n]* main\n")));
  Press({"Down", "c"});
  ASSERT_TRUE(
      Shows(ContainsRegex("CALLEES\n[^\n]* compute\n[^\n]* multiply\n")));
  Press({"Left", "Left", "Left", "s"});
  ASSERT_TRUE(Shows(ContainsRegex("FUNCTION\n *0.[0-9]+% +(99|100)\\.")));

  Press({"s", "s", "Tab", "/", "demo", "Enter", "Enter"});
  ASSERT_TRUE(Shows(testing::AllOf(HasSubstr("[demo]"), HasSubstr("render"))));
  EXPECT_THAT(Screen(), Not(HasSubstr("alpha")));
  int shown = 0;
  ASSERT_TRUE(RE2::PartialMatch(Screen(), "% +([0-9]+) +demo +add\n", &shown));
  Press({"w", "shown.cairn", "Enter"});
  ASSERT_TRUE(Shows(HasSubstr("Wrote shown.cairn")));
  EXPECT_THAT(
      Cairn({"report", folder_ / "shown.cairn"}).out,
      testing::AllOf(ContainsRegex(absl::StrCat(" ", shown, " +demo +add\n")),
                     Not(HasSubstr("alpha"))));
  Press({"w", "no/folder.html", "Enter"});
  ASSERT_TRUE(Shows(HasSubstr("No such file")));

  Press({"Left", "Left", "Tab", "Tab", "Tab", "Space"});
  ASSERT_TRUE(Shows(testing::AllOf(Leads("alpha_work"),
                                   Not(HasSubstr(paused.substr(0, 8))))));
  Press({"q"});
  EXPECT_TRUE(Shows(HasSubstr("exit 0\nrestored")));
}

TEST_F(TopTest, OpensOneOfTwoThreadsOfAName) {
  folder_.Run("mkdir a b; cp " + WorkloadPath("alpha") + " a/twin; cp " +
              WorkloadPath("beta") + " b/twin");
  const Subprocess alpha({folder_ / "a/twin", "100"});
  const Subprocess beta({folder_ / "b/twin", "100"});
  Start(absl::StrCat(CairnPath(), " top --by thread -p ", alpha.pid(), ",",
                     beta.pid()));
  ASSERT_TRUE(Shows(ContainsRegex("twin\n.*twin\n")));
  Press({"Enter"});
  ASSERT_TRUE(Shows(HasSubstr("[TID ")));
  const bool is_alpha =
      testing::Value(Screen(), HasSubstr(absl::StrCat("[TID ", alpha.pid())));
  EXPECT_THAT(Screen(),
              testing::AllOf(HasSubstr(is_alpha ? "alpha_work" : "beta_work"),
                             Not(HasSubstr(is_alpha ? "beta" : "alpha"))));
  Press({"Tab", "Tab", "Tab", "Enter"});
  EXPECT_TRUE(Shows(testing::AllOf(HasSubstr("[twin]"), HasSubstr("_work"),
                                   Not(HasSubstr("libc.so")))));
}

TEST_F(TopTest, FitsAnyWindowAndKeepsACommandOffIt) {
  // The name is wide, and would clear the screen.
  folder_.Run("cp " + WorkloadPath("alpha") + " \"$(printf '日本\\033[2J')\"");
  Start(CairnPath() +
        " top -- sh -c 'while :; do echo noise >&2; ./日本* 0.3; done'");
  ASSERT_TRUE(Shows(Leads("alpha_work")));
  EXPECT_THAT(Screen(), testing::AllOf(HasSubstr("日本 [2J\n"),
                                       Not(ContainsRegex("noise|ready"))));
  for (const auto& [columns, rows] : {std::pair("1", "1"), {"30", "6"}}) {
    Tmux({"resize-window", "-x", columns, "-y", rows});
    Press({"End", "PageUp", "Home"});
  }
  ASSERT_TRUE(Shows(ContainsRegex(
      "^[0-9:]+ [^\n]*\n\n *SELF[^\n]*\n[^\n]*\n[^\n]*\n\\? keys[^\n]*\n$")));
  Tmux({"resize-window", "-x", "90", "-y", "40"});
  Press({"?"});
  ASSERT_TRUE(Shows(HasSubstr("Sort by self, total or name")));
  Press({"q"});
  EXPECT_TRUE(Shows(HasSubstr("exit 0\nrestored")));
}

TEST_F(TopTest, SaysWhyATargetGivesNoSamples) {
  const Subprocess parent({"sh", "-c", WorkloadPath("alpha") + " 60; :"});
  const std::string pid = absl::StrCat(parent.pid());
  ASSERT_TRUE(
      Eventually([&] { return Execute({"pgrep", "-P", pid}).status == 0; }));
  EXPECT_THAT(Cairn({"top", "-d", "1.2", "-p", pid}).err,
              HasSubstr("; add --children\n"));
  Start(CairnPath() + " top -p " + pid);
  EXPECT_TRUE(
      Shows(ContainsRegex("\nWhy: -p left out .*\nTry: add --children")));
}

TEST_F(TopTest, ErrorsReachTheTerminal) {
  Start("TERM=nonsense " + CairnPath() + " top -- true; " + CairnPath() +
        " top -- ./absent");
  EXPECT_TRUE(Shows(testing::AllOf(HasSubstr("terminal type 'nonsense'"),
                                   HasSubstr("cannot run ./absent"),
                                   HasSubstr("exit 1\nrestored"))));
}

TEST_F(TopTest, PlainTablesFollowWhatRunsNow) {
  const Outcome outcome = Cairn(
      {"top", "--", "sh", "-c",
       WorkloadPath("alpha") + " 2; " + WorkloadPath("demo") + " 2.2; exit 7"});
  EXPECT_EQ(outcome.status, 7);
  EXPECT_THAT(outcome.out, Not(ContainsRegex("\033|ready")));
  const std::vector<std::string> tables =
      absl::StrSplit(outcome.out, " lost\n");
  ASSERT_GE(tables.size(), 5) << outcome;
  EXPECT_GT(SelfShare(tables[1], "alpha_work"), 80) << outcome;
  EXPECT_GT(SelfShare(tables.back(), "demo"), 90) << outcome;
  EXPECT_THAT(tables.back(), Not(HasSubstr("alpha")));
}

TEST_F(TopTest, WholeSystemEndsWithItsReader) {
  const Outcome outcome = Execute(
      kOwnPidNamespace +
      Arguments{"bash", "-c",
                "python3 -c 'def spin():\n while True: pass\nspin()' & " +
                    CairnPath() +
                    " top | grep -m1 ' spin$'; exit ${PIPESTATUS[0]}"});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, ContainsRegex("<string> +spin\n"));
}

}  // namespace
}  // namespace cairn::test
