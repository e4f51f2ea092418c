// The walker on stacks that real compilers and qemu-user made, for the
// architectures that cairn does not record on.

#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"
#include "tests/unit/arch/task_image.h"

namespace cairn::test {
namespace {

struct Build {
  std::string name;
  std::string compiler;
  std::string emulator;
  Walker* walker;
  // From the stack pointer to the ucontext_t in a signal frame of Linux, which
  // qemu-user pads differently.
  uint64_t context_offset;
};

std::ostream& operator<<(std::ostream& stream, const Build& build) {
  return stream << build.name;
}

class StackImages : public testing::TestWithParam<Build> {
 protected:
  void SetUp() override {
    const Outcome made = Shell(
        absl::StrCat("cd ", dir_.path(), " && ", GetParam().compiler,
                     " -O2 -static -I", SourcePath(""), " -o program ",
                     SourcePath("tests/interop/arch/programs/stack_images.c"),
                     " && llvm-nm-19 --defined-only program >symbols && ",
                     GetParam().emulator, " ./program"));
    REQUIRE(made.status != 127, "scripts/install-packages test");
    ASSERT_EQ(made.status, 0) << made;
    listing_.str(made.out);
    std::istringstream symbols(dir_.Read("symbols"));
    std::string type;
    for (uint64_t start = 0; symbols >> std::hex >> start >> type;) {
      symbols >> names_[start];
    }
  }

  // From main to the function that the signal interrupted.
  std::string PathOf(const Walked& walked) const {
    std::vector<std::string> path;
    for (size_t i = 1; i < walked.addresses.size(); ++i) {
      const uint64_t code = walked.addresses[i] - (i > 1);
      path.push_back(std::prev(names_.upper_bound(code))->second);
      if (path.back() == "main") break;
    }
    return absl::StrJoin(path.rbegin(), path.rend(), ";");
  }

  TempDir dir_;
  std::istringstream listing_;
  std::map<uint64_t, std::string> names_;
};

TEST_P(StackImages, AreWalkedFromASignalFrameToMain) {
  TaskImage program{.is_big_endian = GetParam().walker == WalkStack_s390x};
  std::string file;
  uint64_t start = 0;
  listing_ >> file >> std::hex >> start;
  program.regions[start] = dir_.Read(file);

  std::vector<std::string> paths;
  for (cairn_walk walk{}; listing_ >> file >> start >> walk.pc;) {
    walk.sp = start - GetParam().context_offset;
    TaskImage image = program;
    image.regions[start] = dir_.Read(file);
    image.rules[walk.pc - 1] = {.kind = CAIRN_RULE_SIGNAL};
    const Walked whole = image.Walk(GetParam().walker, walk);
    paths.push_back(PathOf(whole));

    // With a back chain that points at itself, the walk ends at the damage.
    std::string& stack = image.regions[start];
    for (size_t at = 0; at + 8 <= stack.size(); at += 8) {
      const std::string word = stack.substr(at, 8);
      uint64_t value = 0;
      image.Read(start + at, &value);
      if (value <= start + at || value - start >= stack.size()) continue;
      uint64_t itself = start + at;
      if (image.is_big_endian) itself = __builtin_bswap64(itself);
      std::memcpy(&stack[at], &itself, 8);
      EXPECT_LE(image.Walk(GetParam().walker, walk).addresses.size(),
                whole.addresses.size());
      stack.replace(at, 8, word);
    }
  }
  EXPECT_THAT(paths, testing::ElementsAre(
                         "main;outer;middle;frameless_leaf",
                         "main;outer;middle;leaf_with_frame",
                         "main;outer;middle;after_a_call",
                         "main;outer;middle;with_sized_frame;frameless_leaf"));
}

INSTANTIATE_TEST_SUITE_P(
    Foreign, StackImages,
    testing::Values(Build{"ppc64le_gcc", "powerpc64le-linux-gnu-gcc-12",
                          "qemu-ppc64le", WalkStack_ppc64le, 128},
                    Build{"ppc64le_clang",
                          "clang-19 --target=powerpc64le-linux-gnu",
                          "qemu-ppc64le", WalkStack_ppc64le, 128},
                    Build{"s390x_gcc", "s390x-linux-gnu-gcc-12 -mbackchain",
                          "qemu-s390x", WalkStack_s390x, 296},
                    Build{"s390x_clang",
                          "clang-19 --target=s390x-linux-gnu -mbackchain",
                          "qemu-s390x", WalkStack_s390x, 296}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace cairn::test
