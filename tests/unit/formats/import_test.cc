#include <filesystem>
#include <map>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "tests/unit/formats/test_profiles.h"
#include "userspace/base/file.h"
#include "userspace/formats/gzip.h"
#include "userspace/formats/limits.h"
#include "userspace/formats/pprof/writer.h"
#include "userspace/formats/profile_reader.h"
#include "userspace/profile/columns.h"
#include "userspace/profile/whole_counts.h"

namespace cairn::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;
using std::string_literals::operator""s;

// The folded stacks of a file, or the error.
std::string Reread(const std::string& bytes, const View& view = {}) {
  const absl::StatusOr<Profile> profile = Import(bytes);
  return profile.ok() ? FoldedText(*profile, view)
                      : std::string(profile.status().message());
}

std::string Repeated(const std::string& piece, size_t times) {
  std::string text;
  while (times-- > 0) text += piece;
  return text;
}

// It has no end, so only a limit stops it.
std::string RefusalOfEndless(const std::string& piece) {
  ByteSource source([&, at = size_t{0}](char* buffer, size_t size) mutable {
    size = piece.copy(buffer, size, at);
    at = (at + size) % piece.size();
    return size;
  });
  return std::string(ProfileReader(source).Read().status().message());
}

TEST(FoldedImport, ReadsFilesAsPeopleSaveThem) {
  const std::string clean = "a;b c 3\na;worker 2 5\n";
  for (const char* saved : {
           "a;b c 3\na;worker 2 5",
           "a;b c 3\r\na;worker 2 5\r\n",
           "a;b c 3\ra;worker 2 5\r",
           "\357\273\277a;b c 3\n\357\273\277a;worker 2 5\n",
           "\n\na;b c 3\n \t\r\n\na;worker 2 5\n\n",
           "a;b c\t3\n  a;worker 2 \t 5 \t\n",
           "# rate 99\n#\n#note\na;worker 2 5\na;b c 1\na;b c 2.0\nnone 0\n",
           "a;b c; 3\na;worker 2 5\n",
       }) {
    EXPECT_EQ(Reread(saved), clean) << saved;
  }
  EXPECT_EQ(Reread(*Gzip("a;b c 3\n") + *Gzip("a;worker 2 5\n")), clean);
}

TEST(FoldedImport, GivesTheSameLinesBack) {
  const std::string text =
      "#1 4\n[unknown];x 1\nalone 7\napp 1\napp;[incomplete];f_[j];  2\n"
      "app;[truncated];f_[i];vfs_read_[k] 3\napp;lib.so+0x1f "
      "9007199254740993\n";
  EXPECT_EQ(Reread(text), text);
  EXPECT_EQ(Reread(text, {.annotate = true}), text);
  for (uint32_t seed = 0; seed < 10; ++seed) {
    const std::string own = FoldedText(RandomProfile(seed), {.annotate = true});
    EXPECT_EQ(Reread(own), own);
  }
}

TEST(FoldedImport, ReadsLinesOfEveryLengthAroundItsBuffers) {
  for (const size_t buffer : {1 << 10, 64 << 10}) {
    for (size_t length = buffer - 9; length < buffer + 6; ++length) {
      const std::string name(length, 'x');
      EXPECT_EQ(Reread(absl::StrCat(name, " 1\r\n", name, " 2")),
                name + " 3\n");
      EXPECT_THAT(Reread(name + " 1\r\nbad\r\n"), StartsWith("line 2: "));
    }
  }
}

TEST(FoldedImport, NamesTheLineThatItCannotRead) {
  for (const std::string& line :
       {"a;b"s, "a;b -5"s, "a;b 1.5.2"s, "a;b 1e3"s, "a;b 1,000"s, "12"s,
        "a\0b 1"s, "a 99999999999999999999"s, "a 9223372036854775807"s}) {
    EXPECT_THAT(Reread("ok 1\r\n\r\n" + line + "\r\nok 1\r\n"),
                StartsWith("line 3: "));
  }
  EXPECT_THAT(Reread("main;a 1,5\nmain;b 2\n"), StartsWith("line 1: "));
  EXPECT_THAT(Reread("only\nwords\n"), StartsWith("line 1: "));
}

TEST(FoldedImport, SkipsABannerWithAWarning) {
  for (const char* banner :
       {"Tracing... press Ctrl-C\n", "\nSampling PID 1234\nat 49 Hertz\n\n",
        "Profiling; hit Ctrl-C to end.\r\n^C\r\n", "PID 12 sampled:\n"}) {
    const std::string text = banner + "Web Content 1\nmain;a 3\n"s;
    ASSERT_OK_AND_ASSIGN(const ProfileFile file,
                         ProfileReader(ByteSource::FromBytes(text)).Read());
    EXPECT_EQ(FoldedText(file.profile), "Web Content 1\nmain;a 3\n") << banner;
    EXPECT_THAT(file.warnings,
                testing::ElementsAre(HasSubstr("above the first stack")));
  }
  EXPECT_EQ(Reread(Repeated("words\n", kMaxBannerLines) + "a;b 1\n"),
            "a;b 1\n");
  EXPECT_THAT(Reread(Repeated("words\n", kMaxBannerLines + 1) + "a;b 1\n"),
              StartsWith("line 1: "));
}

TEST(FoldedImport, KeepsFractionsThroughAMerge) {
  ASSERT_OK_AND_ASSIGN(const Profile halves,
                       Import("a 7.5\nb 2.5e-3\nb .25\n"));
  ASSERT_OK_AND_ASSIGN(const Profile whole, Import("a 1200\n"));
  ASSERT_OK_AND_ASSIGN(const Profile sum,
                       Import(RawBytes(Merged({halves, whole, halves}))));
  const Measure measure(sum, {});
  std::map<StackId, uint64_t> amounts;
  for (const Sample& sample : sum.samples) {
    amounts[sample.stack] += measure.AmountOf(sample);
  }
  EXPECT_EQ(measure.FormatWithUnit(amounts.begin()->second), "1,215 samples");
  EXPECT_EQ(measure.FormatWithUnit(amounts.rbegin()->second), "0.505 samples");
}

TEST(FoldedImport, FractionsBecomeWholeCountsWithTheSameShares) {
  for (const auto& [text, factor, whole] :
       {std::tuple("a 7.5\nb 2.5\n", 10, "a 75\nb 25\n"),
        {"a 0.000003\nb 0.000001\n", 1'000'000, "a 3\nb 1\n"},
        {"a 30000.4\nb 0.4\nc 1.2\n", 1, "a 30000\nb 1\nc 1\n"}}) {
    ASSERT_OK_AND_ASSIGN(Profile profile, Import(text));
    EXPECT_EQ(MakeCountsWhole(profile), factor);
    EXPECT_EQ(FoldedText(profile), whole);
  }
}

TEST(FoldedImport, TellsTwoCountsFromNamesThatEndInANumber) {
  ASSERT_OK_AND_ASSIGN(Profile both,
                       Import("worker 2;x;f 10 30\nworker 2;idle 5 0\n"));
  EXPECT_EQ(FoldedText(both), "worker 2;x;f 30\n");
  const View before{KeepColumn("before", both)};
  EXPECT_EQ(FoldedText(both, before), "worker 2;idle 5\nworker 2;x;f 10\n");
  EXPECT_EQ(Reread("a;Thread 2;f 1 2\na;g 3 4\n"), "a;Thread 2;f 2\na;g 4\n");
  for (const char* names : {"app;main line 3;f line 12 5\n", "a;b 1 2\na;c 3\n",
                            "a;Thread 1 30\na;Thread 2 50\n"}) {
    EXPECT_EQ(Reread(names), names);
  }
  std::string many;
  for (int i = 0; i < 40'000; ++i) absl::StrAppend(&many, "a;b", i, " 1 2\n");
  EXPECT_THAT(Reread(many + "a;b 3\n"),
              StartsWith("line 40001: it has one count"));
}

TEST(FoldedImport, SaysWhatItGuessed) {
  for (const auto& [text, said] :
       {std::pair("Total samples: 7\nmain;a 3\n", "if it is a banner"),
        {"a;Thread 1 30\na;Thread 2 50\n", "ends in two numbers"},
        {"a;b 0.4 1.5\n", "fractions are rounded"},
        {"Web Content 7\nWeb Content;a 3\n", ""},
        {"<module> (app.py:3) 5\nmain;a 3\n", ""}}) {
    ASSERT_OK_AND_ASSIGN(const ProfileFile file,
                         ProfileReader(ByteSource::FromBytes(text)).Read());
    const std::string all =
        absl::StrJoin(file.warnings, "") + absl::StrJoin(file.notes, "");
    EXPECT_THAT(all, HasSubstr(said));
    EXPECT_EQ(all.empty(), *said == '\0') << all;
  }
}

TEST(Import, RefusesPastItsLimits) {
  std::string deepest;
  for (size_t i = 0; i < kMaxStackDepth; ++i) deepest += "f;";
  EXPECT_OK(Import(deepest + " 1"));
  EXPECT_THAT(Reread(deepest + "f 1"), HasSubstr("limit of 65536 frames"));

  EXPECT_THAT(RefusalOfEndless(std::string(4096, 'x')),
              HasSubstr("limit of 16 MiB"));
  EXPECT_THAT(RefusalOfEndless(*Gzip("\x32\0"s + std::string(1 << 20, '\x48'))),
              HasSubstr("limit of 200 times"));
}

TEST(Import, RefusesFoldedStacksThatOutgrowTheirFile) {
  const std::string callees = Repeated(";f", 60'000);
  std::string text;
  for (int i = 0; i < 120; ++i) absl::StrAppend(&text, i, callees, " 1\n");
  EXPECT_THAT(Reread(*Gzip(text)), HasSubstr("limit of 100 times its size"));
  EXPECT_OK(Import(text));
}

TEST(Import, SaysWhatAForeignFileIs) {
  for (const auto& [head, what] :
       std::vector<std::pair<std::string, std::string>>{
           {"PERFILE2h\0\0\0"s, "perf script -i"},
           {"\177ELF\2\1\1\0"s, "ELF binary"},
           {"\x81rforpl\xff\n\0\0\0"s, "llvm-profdata"},
           {"FLR\0\0\2"s, "Flight Recorder"},
           {"\xff\376a\0 \0001\0"s, "iconv"},
           {"\x28\xb5\x2f\xfd\0"s, "zstd -d"},
           {"<!DOCTYPE html>\n<p>", "HTML"},
           {"{\n \"nodes\": []}", "JSON"},
           {"# build-id ab\nmain:4:0\n 1: 4\n", "LLVM sample"},
           {"    dd  ffffffff81799156 read\n", "without -F"},
           {"heap profile: 1: 64 [2: 128] @ heap/1048576\n", "legacy text"},
           {"threadcreate profile: total 7\n", "legacy text"},
           {"--- mutex:\ncycles/second=2\n1 2 @ 0x1\n", "legacy text"},
           {"goroutine 1 [running]:\nmain.f()\n", "dump of its goroutines"},
           {"@[\n\t7f12 read+16 (/lib/libc.so)\n]: 12\n", "bpftrace"},
           {"Attaching 1 probe...\n", "bpftrace"},
           {"\0\1\2\3"s, "not a raw profile"},
           {"", "empty"}}) {
    EXPECT_THAT(Reread(head), HasSubstr(what));
  }
}

TEST(Pprof, ExportThenImportKeepsEveryStackOfEveryMetric) {
  for (uint32_t seed = 0; seed < 10; ++seed) {
    // Its callers are not marked as return addresses, so they need names.
    Profile profile = Merged({RandomProfile(seed), RandomProfile(seed + 10)});
    const FunctionId function =
        profile.functions.Intern({profile.InternString("g")});
    for (uint32_t i = 0; i < profile.frames.size(); ++i) {
      auto& lines = profile.frames.Mutable(FrameId(i)).names.lines;
      if (lines.empty()) lines = {{function}};
    }
    ASSERT_OK_AND_ASSIGN(const Profile read, Import(EncodePprof(profile)));
    for (const Metric metric : kMetrics) {
      const View view{metric, true, true, false, true};
      ASSERT_EQ(FoldedText(read, view), FoldedText(profile, view)) << seed;
    }
  }
}

TEST(Pprof, KeepsOffsetsBuildIdsAndLabels) {
  Profile profile = GoldenProfile();
  profile.samples = {};
  const auto frame = [&](uint32_t module, uint64_t offset, bool is_return) {
    return profile.frames.Intern(
        {ModuleId(module), FileOffset(offset), is_return});
  };
  profile.AddSample(
      {.stack =
           AddStack(profile, {frame(0, 0x1500, true), frame(0, 0x1600, false),
                              frame(1, 0x70, true), frame(1, 0x80, false)}),
       .weight = profile.info.period});
  ASSERT_OK_AND_ASSIGN(const Profile read, Import(*Gzip(EncodePprof(profile))));
  EXPECT_EQ(FoldedText(read),
            "app;app+0x1500;app+0x1600;[kernel]+0x70;[kernel]+0x80 1\n");
  EXPECT_EQ(Merged({read, profile}).frames.size(), 4);
  EXPECT_EQ(read.info.start_unix_ns, profile.info.start_unix_ns);
  const Thread& thread = read.threads[ThreadId(0)];
  EXPECT_EQ(thread.tid, 101);
  ASSERT_EQ(thread.labels.size(), 2);
  EXPECT_EQ(read.text(thread.labels[1].second), "test");
}

// One sample in "f", with repeated fields unpacked and the strings first.
std::string ForeignPprof(const std::vector<std::string>& types_and_units,
                         const std::vector<int64_t>& values,
                         int location = 50) {
  std::string bytes;
  protozero::pbf_writer out(bytes);
  const auto add = [&](int field,
                       const std::vector<std::pair<int, int64_t>>& numbers) {
    protozero::pbf_writer message(out, field);
    for (const auto& [tag, number] : numbers) message.add_int64(tag, number);
  };
  for (const char* text : {"", "f"}) out.add_string(6, text);
  for (const std::string& text : types_and_units) out.add_string(6, text);
  for (int i = 0; i < std::ssize(types_and_units); i += 2)
    add(1, {{1, 2 + i}, {2, 3 + i}});
  std::vector<std::pair<int, int64_t>> sample = {{1, location}};
  for (const int64_t value : values) sample.emplace_back(2, value);
  add(2, sample);
  add(5, {{1, 70}, {3, 1}});
  out.add_bytes(4, "\x08\x32\x22\x02\x08\x46");
  return bytes;
}

TEST(Pprof, ReadsOtherToolsSampleTypes) {
  EXPECT_EQ(Reread(ForeignPprof({"samples", "count"}, {4})), "f 4\n");
  EXPECT_EQ(Reread(ForeignPprof(
                {"contentions", "count", "delay", "milliseconds"}, {2, 3})),
            "f 3000\n");
  EXPECT_EQ(Reread(ForeignPprof(
                {"inuse_objects", "count", "inuse_space", "bytes"}, {2, 64})),
            "f 64\n");
}

TEST(Pprof, RefusesBadFiles) {
  const std::vector<std::string> types = {"samples", "count"};
  EXPECT_THAT(Reread(ForeignPprof(types, {1, 2})), HasSubstr("do not match"));
  EXPECT_THAT(Reread(ForeignPprof(types, {1}, 51)),
              HasSubstr("no location 51"));
  const std::string plain = EncodePprof(GoldenProfile());
  const std::string zipped = *Gzip(plain);
  for (const std::string* whole : {&plain, &zipped}) {
    for (size_t size = 0; size < whole->size(); size += 7) {
      ASSERT_FALSE(Import(whole->substr(0, size)).ok()) << size;
    }
  }
}

std::string Field(int number, const std::string& bytes) {
  std::string field;
  protozero::pbf_writer(field).add_bytes(number, bytes);
  return field;
}

std::string Number(int number, uint64_t value) {
  std::string field;
  protozero::pbf_writer(field).add_uint64(number, value);
  return field;
}

// It has strings up to 3, function 70 and location 50.
std::string SmallPprof() { return ForeignPprof({"samples", "count"}, {1}); }

TEST(Pprof, ReadsALargeFileWhoseFieldsAreMixed) {
  std::string bytes = SmallPprof();
  for (int i = 0; i < 6000; ++i) {
    absl::StrAppend(&bytes, Field(6, std::string(1000 + i % 13, 'x')),
                    Field(2, Number(1, 100 + i) + Number(2, 2)),
                    Field(4, Number(1, 100 + i) + Field(4, Number(1, 70))));
  }
  EXPECT_EQ(Reread(bytes), "f 12001\n");
  EXPECT_EQ(Reread(*Gzip(bytes)), "f 12001\n");
  EXPECT_THAT(Reread(bytes + Field(2, Number(1, 9) + Number(2, 1))),
              HasSubstr(absl::StrCat("offset ", bytes.size() + 2,
                                     ": there is no location 9")));
}

TEST(Pprof, RefusesAHugeFileByItsSize) {
  const TempDir dir;
  const std::string path =
      dir.Write("huge", SmallPprof() + Field(6, std::string(9000, 'x')));
  std::filesystem::resize_file(path, kMaxPprofBytes + 1);
  ASSERT_OK_AND_ASSIGN(const UniqueFd file, OpenRegularFile(path));
  EXPECT_THAT(ProfileReader(ByteSource::FromDescriptor(file.get()))
                  .Read()
                  .status()
                  .message(),
              HasSubstr("limit of 1024 MiB"));
}

TEST(Pprof, RefusesTablesThatOutgrowTheirFile) {
  const std::string small = SmallPprof();
  const std::string long_string = Field(6, std::string(1 << 20, 'x'));
  std::string deep_stacks;
  std::string mappings = long_string;
  std::string functions = long_string;
  const std::string callees = Field(1, std::string(60'000, 50));
  for (int id = 100; id < 300; ++id) {
    deep_stacks += Field(4, Number(1, id) + Number(3, id)) +
                   Field(2, callees + Number(1, id) + Number(2, 1));
    mappings += Field(3, Number(1, id) + Number(5, 4));
    functions += Field(5, Number(1, id) + Number(2, 4));
  }
  for (const std::string& rows :
       {Repeated(Field(6, "a"), 2'000'000), deep_stacks, mappings, functions}) {
    EXPECT_THAT(Reread(*Gzip(small + rows)),
                HasSubstr("limit of 100 times its size"));
  }
  EXPECT_THAT(
      Reread(small + Field(2, Repeated(Field(3, ""), kMaxPprofLabels + 1))),
      HasSubstr("limit of 65536 labels"));
}

TEST(Pprof, LongNamesStillTellFramesApart) {
  const std::string name(5000, 'x');
  std::string bytes =
      SmallPprof() + Field(6, name + "1") + Field(6, name + "2");
  for (const int id : {4, 5}) {
    bytes += Field(5, Number(1, id) + Number(2, id)) +
             Field(4, Number(1, id) + Field(4, Number(1, id)) +
                          Field(4, Number(1, 70))) +
             Field(2, Number(1, id) + Number(2, id));
  }
  EXPECT_EQ(Reread(bytes),
            absl::StrCat("f 1\nf;", name, "1 4\nf;", name, "2 5\n"));
}

}  // namespace
}  // namespace cairn::test
