#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "tests/unit/formats/test_profiles.h"
#include "userspace/base/byte_reader.h"
#include "userspace/base/file.h"
#include "userspace/formats/limits.h"
#include "userspace/formats/raw/reader.h"
#include "userspace/formats/raw/writer.h"

namespace cairn::test {
namespace {

using ::testing::HasSubstr;

// Where each chunk begins, and last the file's size.
std::vector<size_t> ChunkOffsets(const std::string& file) {
  std::vector<size_t> offsets = {16};
  while (offsets.back() < file.size()) {
    const size_t size =
        ByteReader(absl::string_view(file).substr(offsets.back() + 4)).U32();
    offsets.push_back(offsets.back() + 16 + (size + 7) / 8 * 8);
  }
  return offsets;
}

// A file of an empty description and then these chunks, with right checksums.
std::string FileOfChunks(
    const std::vector<std::pair<int, std::string>>& chunks) {
  raw::ChunkWriter writer;
  writer.Add(raw::ChunkKind::kDescription, std::string(8, '\0'));
  for (const auto& [kind, payload] : chunks) {
    writer.Add(static_cast<raw::ChunkKind>(kind), payload);
  }
  writer.Add(raw::ChunkKind::kEnd, std::string(8, '\0'));
  return *writer.Take();
}

TEST(RawFormat, KeepsAModulesProblemsByNumberAlsoThoseOfALaterRelease) {
  const std::string module = std::string("\1\0\0\0", 4) + std::string(20, '\0');
  ASSERT_OK_AND_ASSIGN(
      const RawProfile read,
      ReadRawProfile(FileOfChunks({{4, module}, {14, {0, 6, 99}}})));
  ASSERT_OK_AND_ASSIGN(const RawProfile again,
                       ReadRawProfile(RawBytes(read.profile)));
  const Module& kept = again.profile.modules[ModuleId(0)];
  EXPECT_EQ(Describe(kept.why_no_rules).key, "deleted");
  EXPECT_EQ(kept.why_no_names, Problem{99});
  EXPECT_EQ(Describe(kept.why_no_names).key, "other");
}

TEST(RawFormat, ReadsTheGoldenFileOfVersion1) {
  ASSERT_OK_AND_ASSIGN(
      const std::string bytes,
      ReadFile(SourcePath("tests/unit/formats/golden/v1.cairn")));
  ASSERT_OK_AND_ASSIGN(const RawProfile read, ReadRawProfile(bytes));
  EXPECT_EQ(read.version, 1);
  EXPECT_EQ(read.ending, RawEnding::kFinished);
  EXPECT_EQ(Dump(read.profile), Dump(GoldenProfile()));
}

TEST(RawFormat, WriteThenReadIsTheIdentity) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    const Profile profile =
        seed == 0 ? Profile() : RandomProfile(seed, seed % 2);
    ASSERT_OK_AND_ASSIGN(const Profile read, Import(RawBytes(profile)));
    ASSERT_EQ(Dump(read), Dump(profile)) << "seed " << seed;
  }
}

TEST(RawFormat, LargeTablesSpanChunks) {
  Profile profile = GoldenProfile();
  for (char c = 'a'; c < 'e'; ++c)
    profile.InternString(std::string(700'000, c));
  for (int64_t i = 0; i < 70'000; ++i) profile.AddSample({.time_ns = i * i});
  ASSERT_OK_AND_ASSIGN(const Profile read, Import(RawBytes(profile)));
  EXPECT_TRUE(Dump(read) == Dump(profile));
}

TEST(RawFormat, PadsBuildIdsByteForByte) {
  for (const auto& [length, padding] :
       {std::pair(1, 7), {8, 0}, {16, 0}, {20, 4}, {32, 0}}) {
    // A last byte of zero belongs to the ID, not to the padding.
    const std::string id = std::string(length - 1, '\xab') + '\0';
    Profile profile;
    profile.modules.Intern({ModuleKind::kFile, {BuildIdKind::kGnu, id}, "/p"});
    const std::string file = RawBytes(profile);

    const std::string zeros(7, '\0');
    const std::string expected = absl::StrCat(
        std::string(1, static_cast<char>(length)), zeros, id,
        std::string(padding, '\0'), "\2", zeros, "/p", zeros.substr(1));
    const size_t at = file.find(expected);
    ASSERT_NE(at, std::string::npos) << length;
    EXPECT_EQ(at % 8, 0);
    EXPECT_EQ(ChunkOffsets(file).back(), file.size());
    ASSERT_OK_AND_ASSIGN(const Profile read, Import(file));
    EXPECT_EQ(read.modules[ModuleId(0)].build_id.bytes, id);
  }
}

TEST(RawFormat, EveryFlippedBitIsAnErrorWithAnOffset) {
  const std::string good = RawBytes(GoldenProfile());
  for (size_t bit = 0; bit < good.size() * 8; ++bit) {
    std::string bad = good;
    bad[bit / 8] ^= 1 << bit % 8;
    ASSERT_THAT(Import(bad).status().message(), HasSubstr("damaged at offset"))
        << "bit " << bit;
  }
}

TEST(RawFormat, MissingAndRepeatedChunksAreErrors) {
  const std::string good = RawBytes(GoldenProfile());
  const std::vector<size_t> at = ChunkOffsets(good);
  for (size_t i = 0; i + 2 < at.size(); ++i) {
    EXPECT_THAT(Import(good.substr(0, at[i]) + good.substr(at[i + 1]))
                    .status()
                    .message(),
                HasSubstr(absl::StrCat("damaged at offset ", at[i])));
    EXPECT_THAT(Import(good.substr(0, at[i + 1]) + good.substr(at[i]))
                    .status()
                    .message(),
                HasSubstr(absl::StrCat("damaged at offset ", at[i + 1])));
  }
  EXPECT_THAT(Import(good + good).status().message(), HasSubstr("end mark"));
}

TEST(RawFormat, EveryTruncationKeepsWhatWasFlushedAndSaysWhere) {
  Profile profile = GoldenProfile();
  StringSink sink;
  RawWriter writer(sink);
  std::vector<size_t> flushed_sizes;
  for (uint32_t second = 1; second <= 3; ++second) {
    const FrameId frame = AddNamedFrame(profile, ModuleId(0), second, "late");
    writer.AddSample({ThreadId(0), AddStack(profile, {frame})});
    profile.info.lost[absl::StrCat("cause", second / 2)] = second;
    ASSERT_OK(writer.Flush(profile));
    flushed_sizes.push_back(sink.bytes().size());
    ASSERT_OK_AND_ASSIGN(const RawProfile read, ReadRawProfile(sink.bytes()));
    EXPECT_EQ(read.ending, RawEnding::kUnfinished);
    EXPECT_EQ(read.profile.info, profile.info);
    EXPECT_EQ(read.profile.modules[ModuleId(0)], profile.modules[ModuleId(0)]);
  }
  ASSERT_OK(writer.Finish(profile));

  for (size_t size = 0; size < sink.bytes().size(); ++size) {
    const auto flushes =
        std::ranges::upper_bound(flushed_sizes, size) - flushed_sizes.begin();
    const auto read = ReadRawProfile(sink.bytes().substr(0, size));
    ASSERT_THAT(read.ok() ? read->warning : read.status().message(),
                HasSubstr("cut short at offset"));
    ASSERT_EQ(read.ok() ? read->profile.samples.size() : 0, flushes) << size;
  }
  const auto zeroed = ReadRawProfile(sink.bytes().substr(0, flushed_sizes[1]) +
                                     std::string(4096, '\0'));
  ASSERT_OK(zeroed);
  EXPECT_EQ(zeroed->profile.samples.size(), 2);
}

TEST(RawFormat, WritesNothingAfterAFailure) {
  struct FailsOnce : ByteSink {
    absl::Status Write(absl::string_view /*bytes*/) override {
      return ++writes == 1 ? absl::ResourceExhaustedError("full")
                           : absl::OkStatus();
    }
    int writes = 0;
  } sink;
  RawWriter writer(sink);
  EXPECT_EQ(writer.Flush({}).message(), "full");
  EXPECT_EQ(writer.Finish({}).message(), "full");
  EXPECT_EQ(sink.writes, 1);
}

TEST(RawFormat, ToleratesLaterReleasesAndRefusesLaterVersions) {
  EXPECT_OK(ReadRawProfile(FileOfChunks({{999, "a new kind of chunk"}})));

  Profile profile = GoldenProfile();
  profile.modules.Intern({ModuleKind{99}, {BuildIdKind{98}, "id"}, "new"});
  profile.AddSample({.kind = SampleKind{97}, .stop_reason = 96});
  ASSERT_OK_AND_ASSIGN(const Profile read, Import(RawBytes(profile)));
  EXPECT_EQ(Dump(read), Dump(profile));
  EXPECT_EQ(FoldedText(read), FoldedText(GoldenProfile()));

  std::string newer = RawBytes(profile);
  newer[8] = 2;
  EXPECT_THAT(Import(newer).status().message(),
              HasSubstr("version 2 is newer"));
}

TEST(RawFormat, RefusesWellSealedNonsense) {
  using std::string_literals::operator""s;
  const std::string huge = "\xff\xff\xff\xff\xff\xff\xff\xff\x7f";
  for (const auto& [kind, payload] : std::vector<std::pair<int, std::string>>{
           {3, huge},                         // A string's length.
           {4, std::string(8, '\0') + huge},  // A build ID's length.
           {7, "\0\0\0\0"s},                  // A frame of no module.
           {9, "\0\0"s},                      // A stack that is its own parent.
           {11, huge},                        // The number of samples.
           {11, "\1\0\0\0\0\0\0\1\1"s}}) {    // A sample of no thread.
    EXPECT_THAT(Import(FileOfChunks({{kind, payload}})).status().message(),
                HasSubstr("damaged at offset 40"))
        << kind;
  }
  Profile deep = GoldenProfile();
  AddStack(deep, std::vector<FrameId>(kMaxStackDepth + 1));
  EXPECT_THAT(Import(RawBytes(deep)).status().message(), HasSubstr("limit"));
  Profile repetitive;
  for (int i = 0; i < 70'000; ++i) repetitive.strings.Append({"a"});
  EXPECT_THAT(Import(RawBytes(repetitive)).status().message(),
              HasSubstr("repeated"));
  Profile heavy = GoldenProfile();
  heavy.AddSample({.count = INT64_MAX});
  EXPECT_THAT(Import(RawBytes(heavy)).status().message(), HasSubstr("limit"));
}

TEST(RawFormat, HookDropsTimesAndHeadAndTailGiveThePeriod) {
  const TempDir dir;
  ASSERT_OK_AND_ASSIGN(
      const UniqueFd file,
      OpenRegularFile(dir.Write("p", RawBytes(GoldenProfile()))));
  ByteSource source = ByteSource::FromDescriptor(file.get());
  EXPECT_EQ(PeekRawStart(source), GoldenProfile().info.start_unix_ns);
  EXPECT_EQ(PeekRawDuration(file.get()), GoldenProfile().info.duration_ns);
  ASSERT_OK_AND_ASSIGN(const RawProfile read,
                       ReadRawProfile(source, [](auto&, Sample& sample) {
                         sample = sample.WithoutTime();
                         return sample.kind == SampleKind::kCpu;
                       }));
  ASSERT_EQ(read.profile.samples.size(), 2);
  EXPECT_EQ(read.profile.samples[SampleId(0)].count, 200);
}

// The dearest steady case: few samples to a flush, and jitter in their times.
TEST(RawFormat, TakesUnderTenBytesASampleAt99Hertz) {
  std::mt19937 random(1);
  Profile profile = GoldenProfile();
  std::vector<FrameId> path;
  path.reserve(30);
  for (int i = 0; i < 30; ++i) {
    path.push_back(
        AddNamedFrame(profile, ModuleId(0), i, absl::StrCat("level", i)));
  }
  StringSink sink;
  RawWriter writer(sink);
  constexpr int64_t kSamples = 2'000;
  constexpr int64_t kPeriod = 10'101'010;
  for (int64_t i = 0; i < kSamples; ++i) {
    path.back() =
        AddNamedFrame(profile, ModuleId(0), 99 + random() % 40, "leaf");
    profile.info.duration_ns = i * kPeriod + random() % 50'000;
    writer.AddSample({ThreadId(i % 2), AddStack(profile, path),
                      SampleKind::kCpu, CAIRN_STOP_COMPLETE, CAIRN_STOP_UNKNOWN,
                      static_cast<uint32_t>(i % 2), profile.info.duration_ns, 1,
                      kPeriod});
    if (i % 99 == 0) {
      ASSERT_OK(writer.Flush(profile));
    }
  }
  ASSERT_OK(writer.Finish(profile));
  EXPECT_LT(sink.bytes().size(), 10 * kSamples);
}

}  // namespace
}  // namespace cairn::test
