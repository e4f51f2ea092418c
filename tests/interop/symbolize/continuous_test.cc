// A symbolizer that names one profile after another, as the agent's does.

#include "absl/strings/str_cat.h"
#include "tests/interop/symbolize/naming.h"
#include "tests/support/expectations.h"
#include "userspace/symbolize/symbolizer.h"

namespace cairn::test {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

// All that is known of each frame.
std::vector<std::string> Spell(const Profile& profile) {
  std::vector<std::string> frames;
  for (const Frame& frame : profile.frames) {
    std::string& text = frames.emplace_back(absl::StrCat(
        profile.text(frame.names.symbol), "+", frame.names.offset_in_symbol));
    for (const SourceLine& line : frame.names.lines) {
      const Function& function = profile.functions[line.function];
      absl::StrAppend(&text, "; ", profile.text(function.name), " ",
                      profile.text(function.linkage_name), " ",
                      profile.text(function.file), ":",
                      function.declaration_line, " ", profile.text(line.file),
                      ":", line.line, ".", line.discriminator);
    }
  }
  return frames;
}

// The C library's DWARF is compressed, and has assembly and thousands of units.
class ContinuousTest : public ::testing::Test {
 protected:
  void SetUp() override {
    libc_ =
        Workshop().Run("realpath -z $(gcc -print-file-name=libc.so.6)").c_str();
    const std::string id = OpenElfFile(libc_)->Identify().ToString();
    const std::string debug =
        absl::StrCat("/usr/lib/debug/.build-id/", id.substr(0, 2), "/",
                     id.substr(2), ".debug");
    REQUIRE(access(debug.c_str(), R_OK) == 0, "libc6-dbg");
    addresses_ = SpreadAddresses(ListFunctions(debug), 3000);
  }

  // Of every `step`th address.
  Profile Sampled(size_t first = 0, size_t step = 1) const {
    std::vector<uint64_t> some;
    for (size_t i = first; i < addresses_.size(); i += step) {
      some.push_back(addresses_[i]);
    }
    return ProfileAt(libc_, some);
  }

  Profile NamedWithin(uint64_t bytes) {
    Profile profile = Sampled(0, 10);
    symbolizer_.LimitMemory(bytes);
    symbolizer_.Symbolize(profile);
    EXPECT_LE(symbolizer_.resident_bytes(), bytes);
    return profile;
  }

  std::string libc_;
  std::vector<uint64_t> addresses_;
  std::vector<std::string> warnings_;
  Symbolizer symbolizer_{{.messages = {[this](const std::string& text) {
                            warnings_.push_back(text);
                          }},
                          .is_continuous = true}};
};

TEST_F(ContinuousTest, CachedAndReadAheadAnswersAreThoseOfAFreshReading) {
  symbolizer_.LimitMemory(512 << 20);
  for (const size_t first : {0, 1, 2, 0}) {
    Profile profile = Sampled(first, 3);
    symbolizer_.Symbolize(profile);
    EXPECT_EQ(Spell(profile), Spell(Name(Sampled(first, 3)).profile));
  }
  EXPECT_THAT(warnings_, IsEmpty());
}

TEST_F(ContinuousTest, ShortOfMemoryItGivesUpLinesBeforeNamesAndRecovers) {
  const Profile whole = Name(Sampled(0, 10)).profile;

  const Profile nameless = NamedWithin(50 << 10);
  EXPECT_EQ(nameless.info.Get(Counter::kMemoryLimitNames), whole.frames.size());
  EXPECT_EQ(nameless.modules[ModuleId(0)].why_no_names, Problem::kMemoryLimit);

  // The second time is from the cache.
  for (int i = 0; i < 2; ++i) {
    const Profile lineless = NamedWithin(1 << 20);
    EXPECT_EQ(lineless.info.Get(Counter::kMemoryLimitNames), 0U);
    EXPECT_GT(lineless.info.Get(Counter::kMemoryLimitLines), 200U);
    EXPECT_THAT(lineless.modules[ModuleId(0)].name_source,
                HasSubstr("no DWARF for lack of memory"));
    for (uint32_t frame = 0; frame < whole.frames.size(); ++frame) {
      EXPECT_EQ(lineless.text(lineless.frames[FrameId(frame)].names.symbol),
                whole.text(whole.frames[FrameId(frame)].names.symbol));
    }
  }

  const Profile recovered = NamedWithin(64 << 20);
  EXPECT_EQ(Spell(recovered), Spell(whole));
  EXPECT_THAT(recovered.info.counters, IsEmpty());
  EXPECT_THAT(recovered.modules[ModuleId(0)].name_source,
              Not(HasSubstr("lack of memory")));
  EXPECT_THAT(warnings_, IsEmpty());
}

}  // namespace
}  // namespace cairn::test
