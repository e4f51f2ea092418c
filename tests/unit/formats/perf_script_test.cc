#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/expectations.h"
#include "tests/unit/formats/test_profiles.h"
#include "userspace/formats/limits.h"
#include "userspace/formats/pprof/writer.h"
#include "userspace/formats/profile_reader.h"
#include "userspace/profile/columns.h"
#include "userspace/profile/views/display_names.h"

namespace cairn::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kTwoFrames[] =
    "\n\t            11bc work+0x1c (/srv/app)\n\t            1200 main "
    "(/srv/app)\n\n";

ProfileFile ReadPerfText(const std::string& text) {
  absl::StatusOr<ProfileFile> file =
      ProfileReader(ByteSource::FromBytes(text)).Read();
  EXPECT_OK(file) << text;
  if (!file.ok()) return {};
  EXPECT_EQ(file->format, InputFormat::kPerfScript) << text;
  return *std::move(file);
}

// "name|pid|tid|cpu|period|event" of the one sample.
std::string FieldsOf(const std::string& text) {
  const Profile profile = ReadPerfText(text).profile;
  if (profile.samples.size() != 1) return "not one sample";
  const Sample& sample = *profile.samples.begin();
  const Thread& thread = profile.threads[sample.thread];
  return absl::StrCat(profile.text(thread.process_name), "|", thread.pid, "|",
                      thread.tid, "|", static_cast<int32_t>(sample.cpu), "|",
                      sample.weight, "|", profile.info.event);
}

TEST(PerfScript, ReadsTheHeadingsOfOldAndNewVersions) {
  for (const auto& [heading, fields] : {
           std::pair("java 19983 cycles:", "java|0|19983|-1|0|cycles"),
           {"dd   776 [003] 70.771979: cycles: ", "dd|0|776|3|0|cycles"},
           {"dd 29776 666709.771979:   10101010 cpu-clock: ",
            "dd|0|29776|-1|10101010|cpu-clock"},
           {"my worker 2 320/321   [001] U     5.074920123:     250000 "
            "cpu-clock:pppH: ",
            "my worker 2|320|321|1|250000|cpu-clock"},
           {"worker 2 32077 cycles:u:", "worker 2|0|32077|-1|0|cycles"},
           {"worker 2 32077       1000 cycles:",
            "worker 2|0|32077|-1|1000|cycles"},
           {"kworker/0:1-eve    17 [000] 1.000000:  9 cpu_core/cycles/P:",
            "kworker/0:1-eve|0|17|0|9|cpu_core/cycles/"},
           {":-1    -1 [-01] 1.000000: cycles:", ":-1|0|0|-1|0|cycles"},
           {"sleep 7 [001] 3.307088: sched:sched_switch: prev_comm=sleep ==> "
            "next_pid=0",
            "sleep|0|7|1|0|sched:sched_switch"},
           {"#1 5 3.000000: 1 page-faults:", "#1|0|5|-1|1|page-faults"},
           {"dd    1001001 cpu-clock:", "dd|0|0|-1|1001001|cpu-clock"},
           {"worker 2 32077", "worker 2|0|32077|-1|0|samples"},
           {"worker 2", "worker 2|0|0|-1|0|samples"},
           {"", "|0|0|-1|0|samples"},
       }) {
    const std::string text = absl::StrCat(heading, kTwoFrames);
    EXPECT_EQ(FieldsOf(text), fields) << heading;
    EXPECT_THAT(FoldedText(ReadPerfText(text).profile),
                HasSubstr("main;work 1"));
  }
}

TEST(PerfScript, ReadsSamplesWithoutCallGraphs) {
  EXPECT_EQ(
      FoldedText(
          ReadPerfText(
              "              dd  7 1.000000: 9 cycles:  "
              "ffffffff81799156 vfs_read+0xd6 ([kernel.kallsyms])\n"
              "             cc1  8 1.000001: 9 cycles:      "
              "562932da51b0 f(int, char) (/bin/cc1)\n"
              "             cc1  8 1.000002: 9 cycles:     "
              "7ffc00000000      562932da51b0 g (/bin/cc1) insn: 48 01 c2\n"
              "             cc1  8 1.000003: 9 cycles: \n")
              .profile,
          {.annotate = true}),
      "cc1 1\ncc1;f(int, char) 1\ncc1;g 1\ndd;vfs_read_[k] 1\n");
}

TEST(PerfScript, KnowsInlinedKernelJitAndUnnamedFrames) {
  const Profile profile =
      ReadPerfText(
          "app 1 1.000000: cycles:\n"
          "\tffffffffc0123456 ext4_read ([ext4])\n"
          "\t          414b3b vfs_read (/boot/vmlinux-5.4)\n"
          "\t            11d3 inner+0x33 (inlined)\n"
          "\t            11d3 middle+0x33\n  a.h:9 (inlined)\n"
          "\t            11d3 call<void (int)>::run+0x33 (/srv/my app "
          "(deleted))\n"
          "  a.cc:12\n"
          "\t    7f722d12e1d4 JS:*run app.js:3 (/tmp/perf-19982.map)\n"
          "\t            4321 [unknown] (/lib/libz.so.1)\n  libz.so.1[4321]\n"
          "\t           27304 start_main_impl+0x84 (inlined)\n"
          "\t            10d0 _start+0x20 (/srv/my app (deleted))\n"
          "\t               0 [unknown] ([unknown])\n")
          .profile;
  EXPECT_EQ(FoldedText(profile, {.lines = true, .annotate = true}),
            "app;[unknown];_start;start_main_impl;[libz.so.1];"
            "JS:*run app.js:3_[j];call<void (int)>::run (a.cc:12);"
            "middle (a.h:9)_[i];inner_[i];vfs_read_[k];ext4_read_[k] 1\n");
  EXPECT_THAT(FoldedText(profile, {.modules = true}),
              HasSubstr(";[jit];my app;[kernel];[ext4] 1"));
}

// The last tick is late.
TEST(PerfScript, KeepsEachEventApartAndPrefersAClock) {
  std::string text;
  for (const char* heading :
       {"a 1 7.000000:  3 page-faults:", "a 1 7.010000: 10000000 cpu-clock:u:",
        "a 1 7.015000:  4 page-faults:",
        "a 1 7.020000: 30000000 cpu-clock:u:"}) {
    absl::StrAppend(&text, heading, kTwoFrames);
  }
  Profile profile = ReadPerfText(text).profile;
  EXPECT_EQ(DescribeEvent(profile), "cpu-clock at 100 Hz");
  EXPECT_EQ(FoldedText(profile), "a;main;work 2\n");
  EXPECT_EQ(profile.samples.rows().back().time_ns, 20'000'000);
  const View faults{KeepColumn("page-faults", profile)};
  EXPECT_EQ(FoldedText(profile, faults), "a;main;work 7\n");
}

TEST(PerfScript, EventsMeanTheSameWhicheverComesFirst) {
  const auto sample = [](const std::string& event) {
    return absl::StrCat("a 1 7.000000: 5 ", event, ":", kTwoFrames);
  };
  for (const auto& [more, fewer] : {std::pair("cycles:u", "cycles:k"),
                                    {"instructions", "stalled-cycles"},
                                    {"cpu_core/cycles/", "cpu_atom/cycles/"}}) {
    const Profile one =
        ReadPerfText(sample(more) + sample(more) + sample(fewer)).profile;
    const Profile other =
        ReadPerfText(sample(fewer) + sample(more) + sample(more)).profile;
    Profile sum = Merged({one, other});
    EXPECT_EQ(Measure(sum, {}).name(), more);
    EXPECT_EQ(FoldedText(sum), "a;main;work 20\n");
    const View view{KeepColumn(fewer, sum)};
    EXPECT_EQ(FoldedText(sum, view), "a;main;work 10\n");
  }
}

TEST(PerfScript, AnEventWithoutPeriodsKeepsItsNameInPprof) {
  const Profile read =
      ReadPerfText(absl::StrCat("a 1 cycles:", kTwoFrames)).profile;
  ASSERT_OK_AND_ASSIGN(const Profile exported, Import(EncodePprof(read)));
  EXPECT_EQ(DescribeEvent(exported), "cycles");
}

TEST(PerfScript, ReadsTextAsPeopleSaveIt) {
  const std::string clean = absl::StrCat("dd 1 1.000000: cycles:", kTwoFrames,
                                         "dd 1 1.000001: cycles:", kTwoFrames);
  for (const std::string& saved :
       {absl::StrReplaceAll(clean, {{"\n", "\r\n"}}),
        absl::StrReplaceAll(clean, {{"\n", "\n\n"}}),
        absl::StrReplaceAll(clean, {{"\n\n", "\n"}}),
        absl::StrReplaceAll(clean, {{"\t", "    "}}),
        absl::StrReplaceAll(clean, {{"\t            ", ""}}),
        "\357\273\277# ========\n# hostname : web1\n#\n" + clean}) {
    const ProfileFile file = ReadPerfText(saved);
    EXPECT_EQ(FoldedText(file.profile), "dd;main;work 2\n") << saved;
    EXPECT_THAT(file.warnings, testing::IsEmpty()) << saved;
  }
}

TEST(PerfScript, CountsLossesAndWarnsOfOtherLines) {
  const ProfileFile file = ReadPerfText(
      absl::StrCat("Warning:\nProcessed 9 events and lost 1 chunks!\n\n",
                   "dd 1 [000] 0.000000: PERF_RECORD_COMM exec: dd:1/1\n",
                   "dd 1 [000] 1.000000: cycles:", kTwoFrames,
                   "dd 1 [000] 1.000001: PERF_RECORD_LOST lost 42\n",
                   "dd 1 [000] 1.000002: cyc"));
  EXPECT_EQ(FoldedText(file.profile), "dd;main;work 1\n");
  EXPECT_EQ(file.profile.info.Get(LossCause::kRingFull), 42);
  EXPECT_THAT(file.warnings, ElementsAre(HasSubstr("skipped 3 lines")));
}

TEST(PerfScript, TheFramesOfASkippedHeadingJoinNoOtherSample) {
  const std::string whole = absl::StrCat("a 1 1.000000: cycles:", kTwoFrames);
  const ProfileFile file = ReadPerfText(
      absl::StrCat(whole, whole, "b 2 2.000000:", kTwoFrames, whole));
  EXPECT_EQ(FoldedText(file.profile), "a;main;work 3\n");
  EXPECT_THAT(file.warnings, ElementsAre(HasSubstr("skipped 3 lines")));
}

TEST(PerfScript, RefusesPastItsLimits) {
  std::string events;
  for (size_t i = 0; i <= kMaxSampleTypes; ++i) {
    absl::StrAppend(&events, "a 1 1.000000: r", i, ":", kTwoFrames);
  }
  EXPECT_THAT(Import(events).status().message(),
              HasSubstr("limit of 64 events"));
  std::string deep = "a 1 1.000000: cycles:\n";
  std::string inlined = deep;
  for (size_t i = 0; i < kMaxStackDepth; ++i) deep += "\t1 f (/a)\n";
  EXPECT_OK(Import(deep));
  EXPECT_THAT(Import(deep + "\t1 f (/a)\n").status().message(),
              HasSubstr("line 65538: the stack is deeper than the limit"));
  for (size_t i = 0; i <= kMaxInlineDepth; ++i) inlined += "\t1 f (inlined)\n";
  EXPECT_THAT(Import(inlined).status().message(), HasSubstr("limit of 1024"));
}

}  // namespace
}  // namespace cairn::test
