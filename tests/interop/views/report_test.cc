#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/interop/views/saved_profiles.h"

namespace cairn::test {
namespace {

using nlohmann::json;
using testing::_;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

using ReportTest = SavedProfiles;

TEST_F(ReportTest, ListsSelfAndTotal) {
  EXPECT_THAT(
      RowsOf(Output({"report", "--top", "3", two_seconds_})),
      ElementsAre(
          StartsWith("cpu: 2,000 samples of cpu-clock at 1000 Hz; 2.00 s from"),
          "SELF TOTAL SAMPLES MODULE FUNCTION",
          "25.00% 25.00% 500 app compress",
          "25.00% 25.00% 500 [kernel] vfs_write",
          "20.00% 30.00% 400 app parse"));
  EXPECT_EQ(RowsOf(Output({"report", "--sort", "total", two_seconds_}))[2],
            "0.00% 75.00% 0 app main");
  EXPECT_EQ(RowsOf(Output({"report", "--no-inline", two_seconds_}))[2],
            "30.00% 30.00% 600 app parse");
  EXPECT_THAT(Output({"report", "--lines", "--annotate", two_seconds_}),
              HasSubstr("hash (app.c:3)_[i]\n"));
}

TEST_F(ReportTest, TellsBlockedFromRunnable) {
  EXPECT_THAT(
      RowsOf(
          Output({"report", "--metric", "wall", "--top", "2", two_seconds_})),
      ElementsAre(StartsWith("wall: 2.70 s (2.00 s on CPU, 600.0 ms blocked, "
                             "100.0 ms runnable); "),
                  "SELF TOTAL SELF TIME BLOCKED RUNNABLE MODULE FUNCTION",
                  "22.22% 22.22% 600.0 ms 0 us 100.0 ms app compress",
                  "22.22% 22.22% 600.0 ms 600.0 ms 0 us app poll"));
}

TEST_F(ReportTest, ShowsCallersAndCountsRecursionOnce) {
  const std::string file = folder_.Write(
      "in", "main;a;f(int);f(int) 6\nmain;b;f(int);g 2\nmain;fa 1\nfb 1\n");
  EXPECT_THAT(RowsOf(Output({"report", file})),
              testing::Contains("60.00% 80.00% 6 f(int)"));
  EXPECT_EQ(Output({"report", "--callers", "f", file}),
            "cpu: 10 samples\n\n"
            "  SHARE  OF ALL  SAMPLES  FUNCTION, THEN ITS CALLERS\n"
            "100.00%  80.00%        8  f(int)\n"
            " 75.00%  60.00%        6    a\n"
            " 75.00%  60.00%        6      main\n"
            " 25.00%  20.00%        2    b\n"
            " 25.00%  20.00%        2      main\n");
  EXPECT_THAT(Cairn({"report", "--callers", "n", file}).err,
              HasSubstr("such as 'main', 'f(int)'"));
}

TEST_F(ReportTest, ShowsCalleesToAGivenDepth) {
  const std::string file =
      folder_.Write("in", "main;f;a;x 5\nmain;f;f;a 1\nother;f 3\nmain;a 1\n");
  EXPECT_THAT(RowsOf(Output({"report", "--callees", "f", file})),
              ElementsAre(_, "SHARE OF ALL SAMPLES FUNCTION, THEN ITS CALLEES",
                          "100.00% 90.00% 9 f", "55.56% 50.00% 5 a",
                          "55.56% 50.00% 5 x", "33.33% 30.00% 3 [self]",
                          "11.11% 10.00% 1 f", "11.11% 10.00% 1 a"));
  const json callers = json::parse(
      Output({"report", "--json", "--callers", "x", "--depth", "2", file}));
  EXPECT_EQ(callers["by"], "callers");
  ASSERT_EQ(callers["rows"].size(), 3);
  EXPECT_EQ(callers["rows"][2]["name"], "f");
  EXPECT_EQ(callers["rows"][2]["depth"], 2);
  EXPECT_EQ(callers["rows"][2]["total_share"], 0.5);
}

TEST_F(ReportTest, SumsByProcessThreadOrModule) {
  const auto by = [&](const char* what) {
    return RowsOf(Output({"report", "--by", what, two_seconds_}));
  };
  EXPECT_THAT(by("process"),
              ElementsAre(_, "SHARE SAMPLES PID PROCESS", "75.00% 1,500 10 web",
                          "25.00% 500 20 backup"));
  EXPECT_THAT(by("thread"),
              ElementsAre(_, "SHARE SAMPLES PID TID PROCESS THREAD",
                          "50.00% 1,000 10 10 web accept",
                          "25.00% 500 20 20 backup backup",
                          "25.00% 500 10 11 web worker"));
  EXPECT_THAT(by("module"), ElementsAre(_, "SELF TOTAL SAMPLES MODULE",
                                        "75.00% 100.00% 1,500 app",
                                        "25.00% 25.00% 500 [kernel]"));
  // One name in two modules, and process names as root frames.
  const std::string twins =
      Save("twins", ProfileSketch().In("app").Run("read", 3).Run("so:read", 1));
  EXPECT_THAT(
      RowsOf(Output({"report", "--by", "module", twins})),
      ElementsAre(_, _, "75.00% 75.00% 3 app", "25.00% 25.00% 1 lib.so"));
  EXPECT_THAT(RowsOf(Output({"report", "--by", "process",
                             folder_.Write("in", "a;f 1\nb;f 2\na;g 2\n")})),
              ElementsAre(_, _, "60.00% 3 a", "40.00% 2 b"));
  // A root frame in a binary is no process.
  EXPECT_THAT(
      RowsOf(Output(
          {"report", "--by", "process",
           Save("nobody", ProfileSketch().In(0, 0, "", "").Run("main", 1))})),
      ElementsAre(_, _, "100.00% 1 [unknown]"));
}

TEST_F(ReportTest, ThreadsSplitAFunctionsRow) {
  const std::string file = Save("in", ProfileSketch()
                                          .In(1, 1, "app", "io")
                                          .Run("m|f", 1)
                                          .In(1, 2, "app", "pool")
                                          .Run("m|f", 1)
                                          .In(1, 3, "app", "pool")
                                          .Run("m|f", 2));
  EXPECT_THAT(
      RowsOf(Output({"report", "--threads", "--top", "2", file})),
      ElementsAre(_, "SELF TOTAL SAMPLES PROCESS THREAD MODULE FUNCTION",
                  "75.00% 75.00% 3 app pool app f",
                  "25.00% 25.00% 1 app io app f"));
}

TEST_F(ReportTest, FiltersAndSumsByLabel) {
  Arguments files;
  for (const auto& [env, samples] :
       {std::pair("prod", 6), {"test", 3}, {"", 1}}) {
    ProfileSketch sketch;
    if (*env != 0) sketch.profile.info.labels = {{"env", env}};
    files.push_back(
        Save(absl::StrCat("in", env), sketch.In("app").Run("f", samples)));
  }
  EXPECT_THAT(RowsOf(Output(Arguments{"report", "--by", "label:env"} + files)),
              ElementsAre(_, "SHARE SAMPLES ENV", "60.00% 6 prod",
                          "30.00% 3 test", "10.00% 1 [none]"));
  const auto total = [&](const Arguments& flags, const Arguments& inputs) {
    return json::parse(
        Output(Arguments{"report", "--json"} + flags + inputs))["total"];
  };
  EXPECT_EQ(total({"--label", "env=test"}, files), 3);
  EXPECT_EQ(total({"--label", "env=test", "--label", "env=prod"}, files), 9);
  EXPECT_EQ(total({"--label", "env=prod"}, {files[0]}), 6);
  EXPECT_THAT(Cairn({"report", "--label", "evn=prod", files[0]}).err,
              HasSubstr("the labels are env"));
}

TEST_F(ReportTest, AWaitCountsForTheProgramsOwnFrame) {
  ProfileSketch sketch;
  const auto wait = [&](const std::string& frames, int millis) {
    sketch.Wait(frames + "|k:do_syscall_64|k:schedule", SampleKind::kBlocked,
                millis * kNanosPerMilli);
  };
  sketch.In("app");
  wait("main|loop|__GI_epoll_wait", 500);
  wait("main|take^std::condition_variable::wait|__futex_wait", 300);
  wait("runtime.sysmon|runtime.usleep", 150);
  wait(
      "main|py:/srv/job.py:fetch@11|py:/usr/lib/python3.11/"
      "queue.py:Queue.get@21|acquire",
      50);
  const json rows =
      json::parse(Output({"report", "--json", Save("in", sketch)}))["rows"];
  std::vector<std::string> leaders;
  for (const json& row : rows) {
    if (row["name"] == "schedule") EXPECT_EQ(row["total"], 1'000'000);
    if (row["self"] == 0) continue;
    leaders.push_back(absl::StrCat(row.value("name", ""), " ",
                                   row.value("self", 0), " ",
                                   row.value("waits_in", "")));
  }
  EXPECT_THAT(leaders, ElementsAre("loop 500000 __GI_epoll_wait",
                                   "take 300000 std::condition_variable::wait",
                                   "runtime.usleep 150000 do_syscall_64",
                                   "fetch 50000 Queue.get"));
}

TEST_F(ReportTest, HeadingNamesTheEventAndThePeriodInLocalTime) {
  const auto heading = [](const std::string& arguments) {
    const Outcome outcome =
        Shell("TZ=Etc/GMT-1 " + CairnPath() + " report " + arguments);
    return outcome.out.empty() ? outcome.err : RowsOf(outcome.out)[0];
  };
  EXPECT_EQ(heading(two_seconds_),
            "cpu: 2,000 samples of cpu-clock at 1000 Hz; 2.00 s from "
            "2023-11-14 23:13:20 to 23:13:22 +01");
  // A time of day is on the day of the recording, however long ago that was.
  EXPECT_EQ(heading("--from 23:13:21 --to 23:14 " + two_seconds_),
            "cpu: 1,150 samples of cpu-clock at 1000 Hz; 1.00 s from "
            "2023-11-14 23:13:21 to 23:13:22 +01");
  EXPECT_THAT(heading("--from 23:00 " + two_seconds_),
              HasSubstr("2,000 samples"));
  EXPECT_THAT(heading("--to 01:00 " + two_seconds_),
              HasSubstr("2,000 samples"));
  EXPECT_THAT(
      heading("--from 23:20 " + two_seconds_),
      HasSubstr("nothing was recorded in that window; there is 2.00 s from"));

  ProfileSketch faults;
  faults.profile.info = {
      .event = "page-faults", .event_unit = "count", .period = 10};
  EXPECT_EQ(heading(Save("faults", faults.In("app").Run("f", 7))),
            "page-faults: 7 samples of 70 events");
}

}  // namespace
}  // namespace cairn::test
