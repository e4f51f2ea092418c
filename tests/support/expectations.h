#ifndef CAIRN_TESTS_SUPPORT_EXPECTATIONS_H_
#define CAIRN_TESTS_SUPPORT_EXPECTATIONS_H_

#include <unistd.h>

#include <cstdlib>

#include "absl/strings/string_view.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "userspace/base/status_macros.h"

namespace cairn::test {

inline bool InCi() { return absl::NullSafeStringView(getenv("CI")) == "true"; }

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

}  // namespace cairn::test

// Skips visibly, except in CI, where a test that cannot run fails.
#define REQUIRE(condition, need)                           \
  do {                                                     \
    if (condition) break;                                  \
    if (cairn::test::InCi()) FAIL() << "needs " << (need); \
    GTEST_SKIP() << "needs " << (need);                    \
  } while (false)

#define REQUIRE_ROOT() REQUIRE(geteuid() == 0, "root")

#define EXPECT_OK(...) \
  EXPECT_EQ(cairn::test::StatusOf(__VA_ARGS__), absl::OkStatus())
#define ASSERT_OK(...) \
  ASSERT_EQ(cairn::test::StatusOf(__VA_ARGS__), absl::OkStatus())

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define CAIRN_ASSERT_OK_AND_ASSIGN(result, target, ...) \
  auto result = (__VA_ARGS__);                          \
  ASSERT_OK(result);                                    \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define ASSERT_OK_AND_ASSIGN(target, ...)                            \
  CAIRN_ASSERT_OK_AND_ASSIGN(CAIRN_PASTE(result_, __LINE__), target, \
                             __VA_ARGS__)

#endif  // CAIRN_TESTS_SUPPORT_EXPECTATIONS_H_
