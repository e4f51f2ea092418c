#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "userspace/aggregate/aggregator.h"

namespace cairn {
namespace {

using testing::ElementsAre;

class RuntimeFrames : public testing::Test {
 protected:
  RuntimeFrames() {
    process_.memory.Add({RuntimeAddress(0x100), RuntimeAddress(0x1000)});
  }

  // Root first. The native frames are 0x300, 0x200 and the leaf 0x100.
  std::vector<std::string> StackWith(const std::vector<RuntimeFrame>& frames) {
    const NativeFrame natives[] = {NativeFrame::At(0x100), NativeFrame(0x200),
                                   NativeFrame(0x300)};
    const KernelFrame kernel[] = {KernelFrame(1)};
    const Sample sample =
        aggregator_.Intern({.kernel_frames = kernel, .runtime_frames = frames},
                           &process_, {natives});
    const Profile& profile = aggregator_.profile();
    std::vector<std::string> stack;
    for (const FrameId id : profile.FramesOf(sample.stack)) {
      const Frame& frame = profile.frames[id];
      std::string text = absl::StrCat(absl::Hex(frame.offset.value()));
      if (profile.modules[frame.module].in_kernel()) text = "kernel";
      for (const SourceLine& line : frame.names.lines) {
        text = absl::StrCat(profile.text(profile.functions[line.function].name),
                            " ", profile.text(line.file), ":", line.line);
      }
      stack.insert(stack.begin(), text);
    }
    return stack;
  }

  BinaryStore binaries_{16};
  ProcessTracker processes_{binaries_, {}};
  KernelLayout kernel_ = KernelLayout::Read("/nonexistent");
  Aggregator aggregator_{processes_, kernel_, 0, nullptr};
  Process process_{.version = 1};
};

RuntimeFrame Running(const char* function, const char* file, uint32_t line,
                     uint32_t native_frame) {
  return {"[toy]", function, file, 1, line, native_frame};
}

TEST_F(RuntimeFrames, GoBelowTheNativeFrameThatRanThem) {
  EXPECT_THAT(
      StackWith({Running("pack", "a", 9, 0), Running("total", "a", 5, 2),
                 Running("main", "a", 2, 2)}),
      ElementsAre("300", "main a:2", "total a:5", "200", "100", "pack a:9",
                  "kernel"));
  EXPECT_THAT(StackWith({}), ElementsAre("300", "200", "100", "kernel"));
}

TEST_F(RuntimeFrames, GoAtTheRootIfTheNativeWalkEndedEarly) {
  EXPECT_THAT(
      StackWith({Running("inner", "a", 5, 3), Running("outer", "a", 2, 7)}),
      ElementsAre("outer a:2", "inner a:5", "300", "200", "100", "kernel"));
}

TEST_F(RuntimeFrames, OfOneNameStayApartByFileAndLine) {
  EXPECT_THAT(
      StackWith({Running("f", "b", 2, 9), Running("f", "a", 3, 9),
                 Running("f", "a", 2, 9)}),
      ElementsAre("f a:2", "f a:3", "f b:2", "300", "200", "100", "kernel"));
}

}  // namespace
}  // namespace cairn
