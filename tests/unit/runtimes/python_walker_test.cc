// The walker that BPF runs, over each layout's made-up memory.

#include "tests/support/expectations.h"
#include "tests/support/python_image.h"

namespace cairn::test {
namespace {

using testing::AnyOf;
using testing::Each;
using testing::ElementsAre;

std::vector<std::string> Names(const PythonImage::Walk& walk) {
  std::vector<std::string> names;
  names.reserve(walk.frames.size());
  for (const cairn_runtime_frame& frame : walk.frames) {
    names.push_back(frame.key == 0 ? "?" : walk.functions.at(frame.key).name);
  }
  return names;
}

class PythonWalker : public testing::TestWithParam<size_t> {};

TEST_P(PythonWalker, FindsTheThreadWithNoHelp) {
  const PythonImage::Walk walk = PythonImage(GetParam()).Walked(2);
  EXPECT_EQ(walk.head.outcome, CAIRN_RUNTIME_WHOLE);
  EXPECT_THAT(Names(walk), ElementsAre("inner", "outer"));
}

TEST_P(PythonWalker, KeepsTheLeafOfAStackThatIsTooDeep) {
  const PythonImage::Walk walk = PythonImage(GetParam()).Walked(1);
  EXPECT_EQ(walk.head.outcome, CAIRN_RUNTIME_TRUNCATED);
  EXPECT_THAT(Names(walk), ElementsAre("inner"));
}

TEST_P(PythonWalker, AWildFieldGivesNoWrongName) {
  const PythonImage sound(GetParam());
  int spoiled = 0;
  for (const uint64_t field : sound.fields()) {
    for (const uint64_t wild : {~0UL, 0xdead0000000UL}) {
      PythonImage image = sound;
      image.Put(field, wild);
      const std::vector<std::string> names = Names(image.Walked(8));
      EXPECT_THAT(names, Each(AnyOf("inner", "outer", "?"))) << field;
      spoiled += names != std::vector<std::string>{"inner", "outer"};
    }
  }
  EXPECT_GT(spoiled, 20);
}

INSTANTIATE_TEST_SUITE_P(Layouts, PythonWalker,
                         testing::Range<size_t>(0, CAIRN_PYTHON_LAYOUTS));

}  // namespace
}  // namespace cairn::test
