// `export -f firefox`, opened by the Firefox Profiler's own command line tool.

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/interop/views/saved_profiles.h"
#include "tests/support/folded.h"

namespace cairn::test {
namespace {

using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;

class FirefoxTest : public SavedProfiles {
 protected:
  using Counts = std::map<std::string, int>;

  void SetUp() override {
    if (Shell("command -v micromamba").status != 0) {
      GTEST_SKIP() << "needs micromamba, for a newer Node than Debian's";
    }
    REQUIRE(std::filesystem::exists(tool_), "scripts/install-js-tools");
    const Outcome installed =
        Execute({SourcePath("scripts/conda-env"), "nodejs-24", "nodejs=24"});
    ASSERT_EQ(installed.status, 0) << installed;
    node_ = installed.out.substr(0, installed.out.find('\n')) + "/bin/node";
  }

  void TearDown() override {
    if (!node_.empty()) Tool({"stop", "--all"});
  }

  // It would otherwise ask Mozilla's server for symbols.
  Outcome Tool(const Arguments& arguments) {
    return Execute(Arguments{"env", "PROFILER_CLI_NO_SYMBOLICATE=1",
                             "PROFILER_CLI_SESSION_DIR=" + folder_.path(),
                             node_, tool_} +
                   arguments);
  }

  nlohmann::json Ask(const Arguments& question) {
    const Outcome answer =
        Tool(question + Arguments{"--session", session_, "--json"});
    EXPECT_EQ(answer.status, 0) << answer;
    return nlohmann::json::parse(answer.out);
  }

  // Returns what cairn warned of.
  std::string Open(const Arguments& view) {
    session_ += "s";
    const std::string file = folder_ / (session_ + ".firefox.json");
    const Outcome exported = Cairn(Arguments{"export", "-o", file} + view);
    EXPECT_EQ(exported.status, 0) << exported;
    // On a busy machine `load` gives up, while its daemon goes on.
    Tool({"load", file, "--session", session_});
    EXPECT_TRUE(Eventually(
        [&] { return Tool({"status", "--session", session_}).status == 0; }));
    return exported.err;
  }

  Counts Functions(const std::string& thread, const char* figure) {
    Counts counts;
    const auto answer = Ask({"thread", "functions", "--thread", thread});
    for (const auto& function : answer["functions"]) {
      if (function[figure] != 0) counts[function["name"]] = function[figure];
    }
    return counts;
  }

  Counts Categories(const std::string& thread) {
    Counts counts;
    const auto answer = Ask({"thread", "samples", "--thread", thread});
    for (const auto& category : answer["categoryBreakdown"]["categories"]) {
      counts[category["name"]] = category["samples"];
    }
    return counts;
  }

  // By "process pid thread tid".
  std::map<std::string, nlohmann::json> Threads() {
    std::map<std::string, nlohmann::json> threads;
    const auto answer = Ask({"profile", "info", "--all"});
    for (const auto& process : answer["processes"]) {
      for (const auto& thread : process["threads"]) {
        threads[absl::StrCat(process["name"].get<std::string>(), " ",
                             process["pid"].get<std::string>(), " ",
                             thread["name"].get<std::string>(), " ",
                             thread["tid"].dump())] = thread;
      }
    }
    return threads;
  }

  const std::string tool_ = SourcePath(
      "build/js-tools/node_modules/@firefox-devtools/profiler-cli/dist/"
      "profiler-cli.js");
  std::string node_;
  std::string session_;
};

TEST_F(FirefoxTest, KeepsThreadsTimesAndKindsOfFrame) {
  EXPECT_EQ(Open({two_seconds_}), "");
  auto threads = Threads();
  ASSERT_EQ(threads.size(), 3);
  const std::string accept = threads["web 10 accept 10"]["threadHandle"];
  EXPECT_THAT(Functions(accept, "totalSamples"),
              UnorderedElementsAre(Pair("main", 1000), Pair("serve", 1000),
                                   Pair("parse", 600), Pair("hash", 200),
                                   Pair("render", 400)));
  EXPECT_THAT(Categories(accept),
              UnorderedElementsAre(Pair("User", 800), Pair("Inlined", 200)));
  EXPECT_THAT(Categories(threads["web 10 worker 11"]["threadHandle"]),
              UnorderedElementsAre(Pair("Kernel", 500)));
  EXPECT_GT(threads["backup 20 backup 20"]["cpuMs"], 0);

  Ask({"zoom", "push", "0.995,2"});
  EXPECT_THAT(Functions(accept, "selfSamples"),
              UnorderedElementsAre(Pair("render", 400)));
}

TEST_F(FirefoxTest, SpreadsAWaitOverItsLength) {
  EXPECT_THAT(Open({"--metric", "wall", two_seconds_}),
              HasSubstr("each sample stands for 1.0 ms of wall"));
  const std::string accept = Threads()["web 10 accept 10"]["threadHandle"];
  EXPECT_THAT(Categories(accept), IsSupersetOf({Pair("Blocked", 600)}));
  Ask({"zoom", "push", "1.5025,2"});
  EXPECT_THAT(Functions(accept, "totalSamples"),
              IsSupersetOf({Pair("poll", 300)}));
}

TEST_F(FirefoxTest, OpensImportedAndEmptyProfiles) {
  EXPECT_THAT(Open({folder_.Write("in.folded",
                                  "a;\"b\\ 3000000000\na;c_[j] 1000000000\n")}),
              HasSubstr("each sample stands for 10,000 samples"));
  EXPECT_THAT(
      Functions("t-0", "selfSamples"),
      UnorderedElementsAre(Pair("\"b\\", 300'000), Pair("c_[j]", 100'000)));
  Open({"--comm", "nobody", two_seconds_});
  EXPECT_THAT(Functions("t-0", "totalSamples"), testing::IsEmpty());
}

TEST_F(FirefoxTest, ShowsARecordingOfPython) {
  REQUIRE_ROOT();
  const std::string script = folder_.Write(
      "app.py", "def spin():\n  for i in range(8000000): pass\nspin()\n");
  const std::string recording = folder_ / "app.cairn";
  ASSERT_EQ(Cairn({"record", "-o", recording, "--", "/usr/bin/python3", script})
                .status,
            0);
  Open({recording});
  const uint64_t in_spin = Folded::Export(recording).Count("spin");
  EXPECT_GT(in_spin, 10);
  EXPECT_THAT(Functions("t-0", "totalSamples"),
              IsSupersetOf({Pair("spin", in_spin)}));
  EXPECT_GT(Categories("t-0")["Language"], 0);
}

}  // namespace
}  // namespace cairn::test
