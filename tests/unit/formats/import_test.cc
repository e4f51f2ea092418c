#include <protozero/pbf_writer.hpp>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/support/expectations.h"
#include "tests/unit/formats/test_profiles.h"
#include "userspace/formats/gzip.h"
#include "userspace/formats/limits.h"
#include "userspace/formats/pprof/writer.h"
#include "userspace/formats/profile_reader.h"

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

TEST(FoldedImport, ReadsLinesOfEveryLengthAroundItsBuffer) {
  for (size_t length = 1015; length < 1030; ++length) {
    const std::string name(length, 'x');
    EXPECT_EQ(Reread(absl::StrCat(name, " 1\r\n", name, " 2")), name + " 3\n");
    EXPECT_THAT(Reread(name + " 1\r\nbad\r\n"), StartsWith("line 2: "));
  }
}

TEST(FoldedImport, NamesTheLineThatItCannotRead) {
  for (const std::string& line :
       {"a;b"s, "a;b -5"s, "a;b 1.5"s, "a;b 1e3"s, "a;b 1,000"s, "12"s,
        "a\0b 1"s, "a 99999999999999999999"s, "a 9223372036854775807"s}) {
    EXPECT_THAT(Reread("ok 1\r\n\r\n" + line + "\r\nok 1\r\n"),
                StartsWith("line 3: "));
  }
}

TEST(Import, RefusesPastItsLimits) {
  std::string deepest;
  for (size_t i = 0; i < kMaxStackDepth; ++i) deepest += "f;";
  EXPECT_OK(Import(deepest + " 1"));
  EXPECT_THAT(Reread(deepest + "f 1"), HasSubstr("limit of 65536 frames"));

  // These have no end, so only a limit stops them.
  const auto refusal_of_endless = [](const std::string& piece) {
    ByteSource source([&, at = size_t{0}](char* buffer, size_t size) mutable {
      size = piece.copy(buffer, size, at);
      at = (at + size) % piece.size();
      return size;
    });
    return std::string(ProfileReader(source).Read().status().message());
  };
  EXPECT_THAT(refusal_of_endless(std::string(4096, 'x')),
              HasSubstr("limit of 16 MiB"));
  EXPECT_THAT(
      refusal_of_endless(*Gzip("\x32\0"s + std::string(1 << 20, '\x48'))),
      HasSubstr("limit of 200 times"));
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
           {"dd  29776 666709.771979:   10101010 cpu-clock: \n", "perf script"},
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
  EXPECT_THAT(Reread(ForeignPprof(types, {-4})), HasSubstr("negative"));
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

}  // namespace
}  // namespace cairn::test
