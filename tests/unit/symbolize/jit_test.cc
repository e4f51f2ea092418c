#include <fcntl.h>
#include <sys/stat.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "userspace/base/byte_writer.h"
#include "userspace/base/clock.h"
#include "userspace/base/file.h"
#include "userspace/symbolize/jit/jit_hints.h"
#include "userspace/symbolize/symbolizer.h"

namespace cairn {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// A profile of process 7 that began 100 seconds ago.
class JitTest : public ::testing::Test {
 protected:
  JitTest() {
    origin_.jit = {7, geteuid(), start_unix_ns_ - 100 * kNanosPerSecond,
                   Share(*OpenDirectory(tmp_.path()))};
  }

  // A sample at each (address, second).
  Profile Sampled(const std::vector<std::pair<uint64_t, int>>& samples) const {
    Profile profile;
    profile.info.start_unix_ns = start_unix_ns_;
    const ModuleId module = profile.modules.Intern(
        {ModuleKind::kJit, {BuildIdKind::kInstance, "7"}, "[jit]"});
    const ThreadId thread =
        profile.threads.Intern({7, 7, profile.InternString("node")});
    for (const auto& [address, second] : samples) {
      const FrameId frame =
          profile.frames.Intern({module, FileOffset(address)});
      profile.AddSample({.thread = thread,
                         .stack = profile.stacks.Intern({StackId(), frame}),
                         .time_ns = second * kNanosPerSecond});
    }
    return profile;
  }

  std::vector<std::string> Names(
      const std::vector<std::pair<uint64_t, int>>& samples) {
    Profile profile = Sampled(samples);
    symbolizer_.Symbolize(profile, {origin_});
    if (symbolizer_.NeedsSampleTimes()) {
      profile = symbolizer_.NameByTime(profile, start_ns_);
    }
    std::vector<std::string> names;
    for (const Sample& sample : profile.samples) {
      const auto& lines =
          profile.frames[profile.stacks[sample.stack].frame].names.lines;
      names.emplace_back(
          lines.empty()
              ? ""
              : profile.text(profile.functions[lines[0].function].name));
    }
    return names;
  }

  void WriteMap(const std::string& text, int second = 99) const {
    const std::string path = tmp_.Write("perf-7.map", text);
    const timespec time{start_unix_ns_ / kNanosPerSecond + second};
    const timespec times[] = {time, time};
    utimensat(AT_FDCWD, path.c_str(), times, 0);
  }

  void AddRecord(uint32_t kind, int second, const std::vector<uint64_t>& fields,
                 const std::string& name = "") {
    dump_.U32(kind);
    dump_.U32(32 + fields.size() * 8 + name.size() + 1);
    dump_.U64(start_ns_ + second * kNanosPerSecond);
    dump_.Bytes(std::string(16, '\0'));
    for (const uint64_t field : fields) dump_.U64(field);
    dump_.Bytes({name.c_str(), name.size() + 1});
  }

  void WriteDump() {
    const std::string header = std::string("DTiJ\1\0\0\0\x28", 9).append(31, 0);
    origin_.jit.dump =
        Share(*OpenRegularFile(tmp_.Write("dump", header + dump_.bytes())));
  }

  test::TempDir tmp_;
  const int64_t start_ns_ = MonotonicNanos() - 100 * kNanosPerSecond;
  const int64_t start_unix_ns_ = UnixNanos() - 100 * kNanosPerSecond;
  ModuleOrigin origin_;
  ByteWriter dump_;
  std::vector<std::string> warnings_;
  Symbolizer symbolizer_{{.messages = {[this](const std::string& text) {
                            warnings_.push_back(text);
                          }},
                          .postpone_files = true}};
};

TEST_F(JitTest, MapReadsAsPeopleSaveIt) {
  WriteMap(
      "\xef\xbb\xbf"
      "1000 10 JS:*f a.js:1\r\n\r\n0x2000\t0x10\tvoid A.b(int)");
  EXPECT_THAT(Names({{0x1000, 0}, {0x1010, 0}, {0x200f, 0}}),
              ElementsAre("JS:f a.js:1", "", "void A.b(int)"));
  EXPECT_THAT(warnings_, IsEmpty());
}

TEST_F(JitTest, AFunctionHasOneNameInEveryTier) {
  WriteMap(
      "1 1 JS:~leaf a.js:1\n2 1 JS:^leaf a.js:1\n3 1 JS:+leaf a.js:1\n"
      "4 1 JS:*'leaf a.js:1\n5 1 LazyCompile:*leaf a.js:1\n"
      "6 1 int [app] A::B(int[])[QuickJitted]\n"
      "7 1 int [app] A::B(int[])[OptimizedTier1]\n"
      "8 1 int [app] A::B(int[])[InstrumentedTier]\n9 1 table[Tiers] of f\n");
  EXPECT_THAT(Names({{1, 0}, {2, 0}, {3, 0}, {4, 0}, {5, 0}}),
              testing::Each("JS:leaf a.js:1"));
  EXPECT_THAT(Names({{6, 0}, {7, 0}, {8, 0}}),
              testing::Each("int [app] A::B(int[])"));
  EXPECT_THAT(Names({{9, 0}}), ElementsAre("table[Tiers] of f"));
}

TEST_F(JitTest, MapMayGrowOrBeWrittenAnew) {
  std::string text;
  for (int i = 0; i < 9000; ++i) text += "9000 1 filler\n";
  WriteMap(text + "1000 10 par");
  EXPECT_THAT(Names({{0x2000, 0}}), ElementsAre(""));
  WriteMap(text + "1000 10 partial\n2000 10 late\n");
  EXPECT_THAT(Names({{0x1000, 0}, {0x2000, 0}}),
              ElementsAre("partial", "late"));
  WriteMap("2000 10 anew\n");
  EXPECT_THAT(Names({{0x1000, 0}, {0x2000, 0}}), ElementsAre("", "anew"));
}

TEST_F(JitTest, MapThatIsWrittenAnewIsNoticedEvenIfItEndsTheSame) {
  std::string tail;
  for (int i = 0; i < 100; ++i) tail += "9000 1 filler\n";
  WriteMap("1000 10 one\n2000 10 two\n" + tail, 50);
  EXPECT_THAT(Names({{0x1000, 60}}), ElementsAre("one"));
  WriteMap("2000 10 six\n1000 10 ten\n" + tail + "3000 10 more\n", 51);
  EXPECT_THAT(Names({{0x1000, 60}, {0x2000, 60}}), ElementsAre("ten", "six"));
  WriteMap("2000 10 six\n4000 10 new\n" + tail + "3000 10 more\n", 52);
  EXPECT_THAT(Names({{0x4000, 60}}), ElementsAre("new"));
  WriteMap("", 53);
  EXPECT_THAT(Names({{0x2000, 60}}), ElementsAre(""));
}

TEST_F(JitTest, FindsCodeOfAnySizeAndAgeInALongMap) {
  std::string text = "ffffffffffffff00 ff last\n7f0000000000 4000000 huge\n";
  for (int i = 0; i < 5000; ++i) {
    absl::StrAppendFormat(&text, "%x %x f%d\n", i * 7919 % 5000 << 16,
                          1 + i * 13, i);
  }
  WriteMap(text + "0 10 reused\n", -50);
  for (const int i : {1, 255, 256, 700, 4999}) {
    const uint64_t end = (i * 7919 % 5000 << 16) + 1 + i * 13;
    EXPECT_THAT(Names({{end - 1, 0}, {end, 0}}),
                ElementsAre(absl::StrCat("f", i), ""));
  }
  EXPECT_THAT(Names({{0, 0}, {0x7f0003ffffff, 0}, {0xfffffffffffffffe, 0}}),
              ElementsAre("reused", "huge", "last"));
}

TEST_F(JitTest, DumpFollowsAMoveOfOldCode) {
  for (uint64_t i = 1; i < 1000; ++i) {
    AddRecord(0, -5, {i << 12, 16, i}, absl::StrCat("f", i));
  }
  AddRecord(1, -4, {0x3000, 0x10, 16, 3});
  WriteDump();
  EXPECT_THAT(Names({{0x10, 0}}), ElementsAre("f3"));
}

TEST_F(JitTest, ReusedAddressInAMapIsCertainOnlyAfterTheLastWrite) {
  WriteMap("1000 20 old\n1000 10 new\n", 50);
  EXPECT_THAT(Names({{0x1000, 10}, {0x1000, 60}, {0x1010, 10}}),
              ElementsAre("new or old", "new", "old"));
}

TEST_F(JitTest, DumpNamesByTimeAndFollowsMoves) {
  AddRecord(0, -5, {0x1000, 16, 1}, "before");
  AddRecord(0, -1, {0x1000, 16, 2}, "first");
  AddRecord(9, 10, {1, 2, 3});
  AddRecord(1, 20, {0x1000, 0x2000, 16, 2});
  AddRecord(0, 30, {0x1000, 16, 3}, "second");
  dump_.U64(uint64_t{100} << 32);  // Cut short.
  WriteDump();
  EXPECT_THAT(Names({{0x1000, 0}, {0x1000, 29}, {0x1000, 31}, {0x2000, 40}}),
              ElementsAre("first", "first", "second", "first"));
  EXPECT_THAT(warnings_, IsEmpty());
}

TEST_F(JitTest, AChildHasOnlyWhatItsParentReportedBeforeTheFork) {
  const std::string before = "1000 10 kept\n2000 10 inherited\n";
  WriteMap(before + "1000 10 replaced\n3000 10 late\n");
  AddRecord(0, 5, {0x4000, 16, 1}, "dumped");
  AddRecord(0, 20, {0x4000, 16, 2}, "dumped late");
  WriteDump();
  const JitFork fork{origin_.jit, start_ns_ + 10 * kNanosPerSecond,
                     before.size(), before};
  origin_.jit.own_pid = 8;
  origin_.jit.dump = nullptr;
  origin_.jit.fork = std::make_shared<JitFork>(fork);
  tmp_.Write("perf-8.map", "2000 10 own\n");
  EXPECT_THAT(Names({{0x1000, 30},
                     {0x2000, 30},
                     {0x2000, 200},
                     {0x3000, 30},
                     {0x4000, 30}}),
              ElementsAre("kept", "own or inherited", "own", "", "dumped"));

  WriteMap("1000 10 of a later process with the parent's PID\n");
  EXPECT_THAT(Names({{0x1000, 30}}), ElementsAre(""));
}

TEST_F(JitTest, DamageCostsOneWarning) {
  WriteMap("junk\n1000 10 good\nmore junk\n");
  dump_.Bytes(std::string(64, '\0'));
  WriteDump();
  EXPECT_THAT(Names({{0x1000, 0}}), ElementsAre("good"));
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("bad record at byte 40")));
}

TEST_F(JitTest, MapMustBeThatProcesses) {
  WriteMap("1000 10 f\n", -200);
  EXPECT_THAT(Names({{0x1000, 0}}), ElementsAre(""));
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("older than the process")));

  WriteMap("1000 10 f\n");
  ++origin_.jit.uid;
  EXPECT_THAT(Names({{0x1000, 0}}), ElementsAre(""));
  --origin_.jit.uid;

  const std::string map = tmp_ / "perf-7.map";
  ASSERT_EQ(rename(map.c_str(), (tmp_ / "other").c_str()), 0);
  ASSERT_EQ(symlink("other", map.c_str()), 0);
  EXPECT_THAT(Names({{0x1000, 0}}), ElementsAre(""));
  ASSERT_EQ(unlink(map.c_str()), 0);
  ASSERT_EQ(mkfifo(map.c_str(), 0600), 0);
  EXPECT_THAT(Names({{0x1000, 0}}), ElementsAre(""));
}

TEST_F(JitTest, HintNamesTheFlagUntilThereIsAMap) {
  Profile profile = Sampled({{0x1000, 0}});
  EXPECT_THAT(JitHints(profile), ElementsAre(HasSubstr("--perf-basic-prof")));
  WriteMap("1000 10 f\n");
  symbolizer_.Symbolize(profile, {origin_});
  EXPECT_THAT(JitHints(profile), IsEmpty());
}

}  // namespace
}  // namespace cairn
