#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "tests/support/expectations.h"
#include "tests/unit/formats/test_profiles.h"
#include "userspace/base/byte_reader.h"
#include "userspace/formats/llvm/bolt_writer.h"
#include "userspace/formats/llvm/profraw_writer.h"
#include "userspace/formats/llvm/sample_writer.h"

namespace cairn::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class CompilerFormats : public testing::Test {
 protected:
  template <typename Writer, typename... Extra>
  std::string Written(Writer write, Extra... extra) {
    const auto samples = SamplesOfBinary(profile_, choice_, Metric::kCpu);
    if (!samples.ok()) return std::string(samples.status().message());
    StringSink sink;
    const absl::Status status = write(
        *samples, extra..., [&](auto& line) { warnings_.push_back(line); },
        sink);
    return status.ok() ? sink.bytes() : std::string(status.message());
  }

  void SampleOnce(FrameId frame) {
    profile_.AddSample(
        {.stack = AddStack(profile_, {frame}), .weight = profile_.info.period});
  }

  Profile profile_ = GoldenProfile();
  BinaryChoice choice_;
  std::vector<std::string> warnings_;
};

TEST_F(CompilerFormats, LlvmSampleNestsInlinedCallsAndFoldsClones) {
  SampleOnce(AddNamedFrame(profile_, ModuleId(0), 1, "f"));
  SampleOnce(AddNamedFrame(profile_, ModuleId(0), 2, "f.part.0.cold"));
  SampleOnce(AddNamedFrame(profile_, ModuleId(0), 3, "[odd]"));
  EXPECT_EQ(Written(WriteLlvmSample),
            "# build-id 00112233445566778899aabbccddeeff01020000\n"
            "_ZL4worki:200:0\n 4.1: _Z4stepv:200\n  2.2: 200\nf:2:0\n 0: 2\n");
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("left out 1 of 203 samples")));
}

TEST_F(CompilerFormats, DecodesDiscriminators) {
  EXPECT_EQ(BaseDiscriminator(4), 2);
  EXPECT_EQ(BaseDiscriminator(9), 0);
  EXPECT_EQ(BaseDiscriminator(516), 2);
  EXPECT_EQ(BaseDiscriminator(0b1'1'00011'0), 35);
}

TEST_F(CompilerFormats, BoltTellsLocalSymbolsApart) {
  EXPECT_EQ(Written(WriteBolt), "no_lbr cpu-clock:\n1 _ZL4worki/1 33 200\n");
  Frame twin = profile_.frames[FrameId(1)];
  twin.offset = FileOffset(0x2000);
  twin.names.lines.pop_back();
  SampleOnce(profile_.frames.Intern(twin));
  EXPECT_EQ(Written(WriteBolt),
            "no_lbr cpu-clock:\n1 _ZL4worki/app.cc/1 33 200\n"
            "1 _ZL4worki/step.h/1 33 1\n");
}

TEST_F(CompilerFormats, ProfrawPadsWithZeros) {
  for (const size_t length : {1, 8, 16, 20, 32}) {
    const std::string id(length, '\xab');
    profile_.modules.Mutable(ModuleId(0)).build_id.bytes = id;
    for (const auto& [version, header, record] :
         {std::tuple(ProfrawVersion::k8, 88, 48),
          {ProfrawVersion::k10, 128, 64}}) {
      const std::string file = Written(WriteProfraw, version);
      const size_t padding = (8 - length % 8) % 8;
      ByteReader in(file);
      in.Seek(16);
      EXPECT_EQ(in.U64(), 8 + length + padding);
      in.Seek(header);
      EXPECT_EQ(in.U64(), length);
      EXPECT_EQ(in.Bytes(length + padding), id + std::string(padding, '\0'));
      in.Skip(record);
      EXPECT_EQ(in.U64(), 200);
      EXPECT_EQ(in.Bytes(in.remaining()),
                absl::string_view("\11\0_ZL4worki\0\0\0\0\0", 16));
    }
  }
}

TEST_F(CompilerFormats, ChoosesOneBuildOrListsThem) {
  const ModuleId rebuilt =
      profile_.modules.Intern({ModuleKind::kFile,
                               {BuildIdKind::kGnu, "\xfe\xdc\xba\x98"},
                               "/usr/bin/app"});
  SampleOnce(profile_.frames.Intern({rebuilt}));
  for (const BinaryChoice& unclear :
       {BinaryChoice{},
        {"app"},
        {"other"},
        {"app", BuildId{BuildIdKind::kGnu, "x"}}}) {
    choice_ = unclear;
    EXPECT_THAT(Written(WriteBolt),
                testing::AllOf(HasSubstr("01020000, 200 samples)"),
                               HasSubstr("/usr/bin/app (fedcba98, 1 sample)")));
  }
  choice_ = {"FEDCBA"};
  EXPECT_THAT(Written(WriteBolt),
              HasSubstr("every sample in app has no ELF symbol"));
  choice_ = {"copy", profile_.modules[ModuleId(0)].build_id};
  EXPECT_THAT(Written(WriteBolt), HasSubstr("33 200"));
}

TEST_F(CompilerFormats, KeepTheBinarysTotal) {
  for (uint32_t seed = 0; seed < 10; ++seed) {
    profile_ = RandomProfile(seed);
    choice_ = {"lib1.so"};
    uint64_t all = 0;
    uint64_t named = 0;
    for (const Sample& sample : profile_.samples) {
      const Frame& leaf = profile_.frames[profile_.stacks[sample.stack].frame];
      if (sample.kind == SampleKind::kCpu &&
          profile_.modules[leaf.module].basename() == "lib1.so") {
        all += sample.count;
        named += leaf.names.lines.empty() ? 0 : sample.count;
      }
    }
    for (const std::string& text :
         {Written(WriteLlvmSample), Written(WriteBolt)}) {
      uint64_t sum = 0;
      for (const absl::string_view line : absl::StrSplit(text, '\n')) {
        uint64_t count = 0;
        if (!absl::StartsWith(line, "#") &&
            absl::SimpleAtoi(line.substr(line.rfind(' ') + 1), &count)) {
          sum += count;
        }
      }
      EXPECT_EQ(sum, named) << text;
    }
    const std::string file = Written(WriteProfraw, ProfrawVersion::k10);
    ByteReader in(file);
    in.Seek(24);
    uint64_t functions = in.U64();
    in.Seek(128 + 16 + 64 * functions);
    for (; functions > 0; --functions) all -= in.U64();
    EXPECT_EQ(all, 0);
  }
}

}  // namespace
}  // namespace cairn::test
