#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <random>

#include "absl/strings/str_cat.h"
#include "tests/support/profile_sketch.h"
#include "userspace/query/tables/changes.h"

namespace cairn::test {
namespace {

constexpr int kPairs = 100;
constexpr int kFunctions = 300;
constexpr double kSamples = 10'000;

struct Slowdown {
  double everywhere = 0;
  double in_one = 0;  // Also a fraction of the whole.
};

// Functions' costs fall off as 1 / rank, and each count is a Poisson draw.
Profile DrawRun(std::mt19937_64& random, Slowdown slowdown) {
  double sum = 0;
  for (int rank = 1; rank <= kFunctions; ++rank) sum += 1.0 / rank;
  ProfileSketch sketch;
  sketch.In("app");
  for (int rank = 1; rank <= kFunctions; ++rank) {
    const double share = (1 + slowdown.everywhere) / rank / sum +
                         (rank == 3 ? slowdown.in_one : 0);
    const int count = std::poisson_distribution(share * kSamples)(random);
    if (count > 0) sketch.Run(absl::StrCat("main|f", rank), count);
  }
  return std::move(sketch.profile);
}

// With limits of 0, 1 and 5 percent.
std::array<int, 3> CountFailures(Slowdown slowdown) {
  std::array<int, 3> failures{};
  for (int seed = 0; seed < kPairs; ++seed) {
    std::mt19937_64 random(seed);
    Profile before = DrawRun(random, {});
    const Comparison comparison(std::move(before), DrawRun(random, slowdown),
                                {Metric::kCpu}, {.absolute = true});
    const std::vector<FunctionChange> functions = CompareFunctions(comparison);
    auto* count = failures.begin();
    for (const double limit : {0, 1, 5}) {
      *count++ += FindRegressions(comparison, functions, limit).any();
    }
  }
  return failures;
}

TEST(Regressions, EqualRunsPassEvenALimitOfZero) {
  EXPECT_THAT(CountFailures({}), testing::Each(testing::Le(2)));
}

TEST(Regressions, ATenthMoreIsCaughtWhereverItIs) {
  EXPECT_THAT(CountFailures({.everywhere = 0.1}),
              testing::Each(testing::Ge(95)));
  EXPECT_THAT(CountFailures({.in_one = 0.1}), testing::Each(testing::Ge(95)));
}

}  // namespace
}  // namespace cairn::test
