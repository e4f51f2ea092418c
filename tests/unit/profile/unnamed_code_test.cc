#include <map>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/profile_sketch.h"
#include "userspace/profile/views/comparison.h"
#include "userspace/profile/views/function_table.h"

namespace cairn::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// By function: its total before and after.
using TotalsByName = std::map<std::string, std::pair<uint64_t, uint64_t>>;

TotalsByName ComparedTotals(const Comparison& comparison) {
  const CallTree& tree = comparison.tree();
  const auto before = SumByFunction(tree, comparison.before().self);
  const auto after = SumByFunction(tree, comparison.after().self);
  TotalsByName totals;
  for (size_t i = 0; i < tree.names.size(); ++i) {
    if (before[i].total + after[i].total == 0) continue;
    totals[tree.names[i].text] = {before[i].total, after[i].total};
  }
  return totals;
}

class UnnamedCodeTest : public ::testing::Test {
 protected:
  Module& earlier() { return before_.modules.Mutable(ModuleId(0)); }
  Module& later() { return after_.modules.Mutable(ModuleId(0)); }
  Comparison Compare() const { return {before_, after_, {Metric::kCpu}}; }
  void ExpectOneRow(const std::string& module) const {
    const Comparison comparison = Compare();
    EXPECT_THAT(comparison.unlike_builds(), ElementsAre(module));
    EXPECT_EQ(ComparedTotals(comparison),
              (TotalsByName{{"main", {100, 100}},
                            {"read", {10, 20}},
                            {module + " [all offsets]", {100, 100}}}));
    // The root, the process and one node for each of those.
    EXPECT_EQ(comparison.tree().nodes.size(), 5);
  }

  Profile before_ = ProfileSketch()
                        .In("app")
                        .Run("main|+10|+24", 90)
                        .Run("main|+10|read", 10)
                        .profile;
  Profile after_ = ProfileSketch()
                       .In("app")
                       .Run("main|+24", 80)
                       .Run("main|+38|+10|read", 20)
                       .profile;
};

TEST_F(UnnamedCodeTest, OneBuildIsComparedByOffsetUnderAnyName) {
  earlier().path = "/tmp/copy";
  EXPECT_THAT(Compare().unlike_builds(), IsEmpty());
  EXPECT_EQ(ComparedTotals(Compare())["app+0x24"], std::pair(90UL, 80UL));
}

TEST_F(UnnamedCodeTest, FunctionStartsCountOnlyIfBothProfilesHaveThem) {
  const auto start_at_0x20 = [](Profile& profile) {
    const FrameId frame =
        profile.frames.Intern({ModuleId(0), FileOffset(0x24)});
    profile.frames.Mutable(frame).names.offset_in_symbol = 4;
  };
  start_at_0x20(after_);
  EXPECT_EQ(ComparedTotals(Compare())["app+0x24"], std::pair(90UL, 80UL));
  start_at_0x20(before_);
  EXPECT_EQ(ComparedTotals(Compare())["app+0x20"], std::pair(90UL, 80UL));
}

TEST_F(UnnamedCodeTest, TwoBuildsAreOneRowEvenIfRenamed) {
  later().build_id.bytes = "other";
  ExpectOneRow("app");
  earlier().path = "/bin/app.old";
  ExpectOneRow("app.old → app");
  earlier().path = "/lib/libz.so.1.2";
  later().path = "/lib/libz.so.1.3";
  ExpectOneRow("libz.so.1.2 → libz.so.1.3");
}

TEST_F(UnnamedCodeTest, NoBuildIdIsNoProofOfOneBuild) {
  earlier().build_id = later().build_id = {};
  ExpectOneRow("app");
}

TEST_F(UnnamedCodeTest, JitCodeOfTwoRunsIsOneRow) {
  earlier() = {ModuleKind::kJit, {BuildIdKind::kInstance, "1"}, "[jit]"};
  later() = {ModuleKind::kJit, {BuildIdKind::kInstance, "2"}, "[jit]"};
  ExpectOneRow("[jit]");
}

TEST_F(UnnamedCodeTest, OffsetsInFoldedStacksAreOfNoKnownBuild) {
  before_ = ProfileSketch()
                .In("app")
                .Run("main|app+0x10|app+0x24", 90)
                .Run("main|app+0x10|read", 10)
                .profile;
  earlier() = {.kind = ModuleKind::kNamesOnly, .path = "[imported]"};
  ExpectOneRow("app");
}

}  // namespace
}  // namespace cairn::test
