// Real tools give one build ID to different files, and different bytes to one
// build.

#include <string>

#include "absl/strings/str_cat.h"
#include "tests/interop/symbolize/naming.h"
#include "tests/support/expectations.h"
#include "tests/support/recorder.h"
#include "userspace/profile/merge/merge.h"
#include "userspace/symbolize/symbolizer.h"

namespace cairn::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The programs "north" and "south" differ only in one function's name.
class SharedIdTest : public ::testing::Test {
 protected:
  void Build(const std::string& flags = "") {
    shop_.Run(absl::StrCat(
        "rm -rf bin dir; mkdir bin dir; for name in north south; do "
        "gcc -O1 -DSALT=1 -Douter=$name ",
        flags,
        " nested.c -o $name; objcopy --only-keep-debug $name $name.debug; "
        "strip -o bin/$name $name; done"));
    // Its last instruction is not from an inlined function.
    addresses_ = {BytesOf(shop_ / "north", "north").back()};
    ASSERT_EQ(OpenElfFile(shop_ / "north")->Identify(),
              OpenElfFile(shop_ / "south")->Identify());
  }
  Profile At(const std::string& file) const {
    return ProfileAt(shop_ / file, addresses_);
  }
  Naming NameFromDir(const Profile& profile) const {
    return Name(profile, {shop_ / "dir"});
  }
  static Profile Sum(const std::vector<Profile>& profiles) {
    Merger merger(MergeThreads::kByName);
    for (const Profile& profile : profiles) EXPECT_OK(merger.Add(profile));
    return std::move(merger).Finish();
  }

  Workshop shop_;
  std::vector<uint64_t> addresses_;
};

TEST_F(SharedIdTest, ARenamedFunctionIsAnotherBuildEverywhere) {
  Build("-fuse-ld=bfd");
  Symbolizer remembering({});
  Profile north = At("north");
  Profile south = At("south");
  const Profile unnamed = north;
  remembering.Symbolize(north);
  remembering.Symbolize(south);
  EXPECT_THAT(Naming{south}.Chains(), ElementsAre("south"));
  EXPECT_THAT(Naming{Sum({north, south})}.Chains(),
              ElementsAre("north", "south"));

  shop_.Run("cp south north; cp south.debug dir");
  const Naming wrong = NameFromDir(unnamed);
  EXPECT_THAT(wrong.Chains(), ElementsAre(""));
  EXPECT_THAT(wrong.warnings, ElementsAre(HasSubstr("another build")));
  shop_.Run("cp north.debug dir");
  EXPECT_THAT(NameFromDir(unnamed).Chains(), ElementsAre("north"));
}

TEST_F(SharedIdTest, AStrippedProgramTakesNoSideUnlessItsLinkDoes) {
  for (const char* flags : {"-fuse-ld=bfd", "-g -Wl,--build-id=0x12345678"}) {
    Build(flags);
    shop_.Run("cp north.debug south.debug dir");
    const Naming either = NameFromDir(At("bin/south"));
    EXPECT_THAT(either.Chains(), ElementsAre(""));
    EXPECT_THAT(either.warnings, ElementsAre(HasSubstr("different builds")));

    shop_.Run(
        "for name in north south; do "
        "objcopy --add-gnu-debuglink=$name.debug bin/$name; done");
    const Profile north = At("bin/north");
    const Profile south = At("bin/south");
    shop_.Run("rm bin/*");
    EXPECT_THAT(NameFromDir(Sum({north, south})).Chains(),
                ElementsAre("north", "south"));
    shop_.Run("rm dir/south.debug");
    EXPECT_THAT(NameFromDir(south).Chains(), ElementsAre(""));
  }
}

TEST_F(SharedIdTest, AnotherProgramsDebugFileGivesNoNames) {
  Build("-g -Wl,--build-id=0x12345678");
  shop_.Run(
      "gcc -O0 -g -DSALT=2 -Wl,--build-id=0x12345678 nested.c -o other; "
      "mkdir -p dir/.build-id/12; "
      "objcopy --only-keep-debug other dir/.build-id/12/345678.debug");
  EXPECT_THAT(NameFromDir(At("bin/north")).Chains(), ElementsAre(""));
  shop_.Run("cp north.debug dir");
  EXPECT_THAT(NameFromDir(At("bin/north")).Chains(), ElementsAre("north"));
}

TEST_F(SharedIdTest, EveryWayOfStrippingLeavesOneBuild) {
  for (const std::string linker : {"bfd", "gold"}) {
    Build("-g -Wl,--build-id=0x12345678 -fuse-ld=" + linker);
    shop_.Run("cp north.debug dir");
    for (const std::string strip :
         {"strip", "strip -g", "strip -x", "strip -R .eh_frame_hdr",
          "llvm-strip-19", "llvm-strip-19 --strip-sections"}) {
      SCOPED_TRACE(absl::StrCat(linker, ", ", strip));
      shop_.Run(strip + " -o copy north");
      EXPECT_EQ(Sum({At("copy"), At("north")}).frames.size(), 1);
      EXPECT_THAT(NameFromDir(At("copy")).Chains(), ElementsAre("north"));
    }
  }
}

TEST_F(SharedIdTest, PatchelfMovesOffsetsAndKeepsTheDebugFile) {
  Build("-no-pie -fuse-ld=bfd");
  shop_.Run(
      "cp north.debug dir; cp bin/north moved; "
      "patchelf --set-rpath $(printf /%05000d 0) moved");
  ASSERT_NE(At("moved").frames[FrameId(0)].offset,
            At("bin/north").frames[FrameId(0)].offset);
  const Naming sum = NameFromDir(Sum({At("moved"), At("bin/north")}));
  EXPECT_EQ(sum.profile.modules.size(), 2);
  EXPECT_THAT(sum.Chains(), ElementsAre("north"));
}

TEST_F(SharedIdTest, StrippedGoProgramsAsBazelBuildsThem) {
  REQUIRE_ROOT();
  shop_.Run(absl::StrCat(
      "sed s/twice/again/g spin.go >other.go; for name in spin other; do ",
      kGoBuild, " -ldflags='-s -w -buildid=redacted' $name.go; done"));
  const Recorded recorded =
      Record({"--", "sh", "-c",
              "cd " + shop_.path() + "; ./spin 200ms; ./other 200ms"});
  const Folded spin = recorded.stacks.With("spin");
  const Folded other = recorded.stacks.With("other");
  EXPECT_GT(spin.Share("main.spin;main.twice"), 0.2) << recorded;
  EXPECT_GT(other.Share("main.spin;main.again"), 0.2) << recorded;
  EXPECT_EQ(spin.Count("main.again") + other.Count("main.twice"), 0);
}

}  // namespace
}  // namespace cairn::test
