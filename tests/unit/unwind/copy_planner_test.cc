#include "userspace/unwind/teach/copy_planner.h"

#include <algorithm>

#include "cairn/walk.h"
#include "gtest/gtest.h"

namespace cairn {
namespace {

constexpr uint64_t kStack = 0x7ffd00000000;
constexpr uint64_t kOtherStack = 0x560000000000;

bool AnyRunHolds(const cairn_page_run (&runs)[CAIRN_PLAN_RUNS],
                 uint64_t address) {
  return std::ranges::any_of(runs, [&](const cairn_page_run& run) {
    return address >= run.start && address < run.end;
  });
}

TEST(CopyPlanner, SkipsALargeFrameUntilAWalkNeedsItsPages) {
  CopyPlanner planner;
  EXPECT_FALSE(planner.Learn(1, {kStack, kStack + 20000}, std::nullopt));
  const uint64_t far_end = kStack + (1 << 20);
  const uint64_t middle = kStack + (1 << 19);
  EXPECT_TRUE(planner.Learn(1, {kStack, far_end}, std::nullopt));
  EXPECT_TRUE(AnyRunHolds(planner.plan().skipped, middle));
  EXPECT_FALSE(AnyRunHolds(planner.plan().skipped, kStack));
  EXPECT_FALSE(AnyRunHolds(planner.plan().skipped, far_end));

  EXPECT_TRUE(planner.Learn(1, {kStack, middle}, middle));
  EXPECT_FALSE(AnyRunHolds(planner.plan().skipped, middle));
}

TEST(CopyPlanner, AddsAnotherStackWhileWalksGoThere) {
  CopyPlanner planner;
  EXPECT_TRUE(planner.Learn(1, {kStack, kOtherStack}, kOtherStack));
  for (int i = 0; i < 1000; ++i) {
    planner.Learn(1, {kStack, kOtherStack}, std::nullopt);
  }
  EXPECT_TRUE(AnyRunHolds(planner.plan().added, kOtherStack));
  for (int i = 0; i < 1000; ++i) planner.Learn(1, {kStack}, std::nullopt);
  EXPECT_FALSE(AnyRunHolds(planner.plan().added, kOtherStack));
}

TEST(CopyPlanner, StartsAfreshAfterAnExec) {
  CopyPlanner planner;
  planner.Learn(1, {kOtherStack}, kOtherStack);
  planner.Learn(2, {kStack}, std::nullopt);
  EXPECT_EQ(planner.plan().address_space, 2U);
  EXPECT_FALSE(AnyRunHolds(planner.plan().added, kOtherStack));
}

}  // namespace
}  // namespace cairn
