#include <algorithm>
#include <string>

#include "gmock/gmock.h"
#include "tests/interop/symbolize/naming.h"
#include "tests/support/expectations.h"
#include "tests/support/recorder.h"

namespace cairn::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

Problem WhyNoNames(const Naming& naming) {
  return naming.profile.modules[ModuleId(0)].why_no_names;
}

TEST(Causes, FollowWhatBecomesOfTheFile) {
  const Workshop shop;
  shop.Run(
      "mkdir keep; gcc -O1 -g -DSALT=1 nested.c -o keep/app; strip -o app "
      "keep/app");
  const Profile recorded =
      ProfileAt(shop / "app", BytesOf(shop / "keep/app", "outer"));
  const Naming stripped = Name(recorded);
  EXPECT_EQ(WhyNoNames(stripped), Problem::kStripped);
  EXPECT_EQ(WhyNoNames(Name(stripped.profile, {shop / "keep"})),
            Problem::kNone);

  shop.Run("gcc -O2 -DSALT=2 nested.c -o app");
  EXPECT_EQ(WhyNoNames(Name(recorded)), Problem::kOtherBuild);
  shop.Write("app", "not a program");
  EXPECT_EQ(WhyNoNames(Name(recorded)), Problem::kDamaged);
  shop.Run("rm app");
  EXPECT_EQ(WhyNoNames(Name(recorded)), Problem::kNotFound);
  // As on another machine, which knows less than the recorder did.
  EXPECT_EQ(WhyNoNames(Name(stripped.profile)), Problem::kStripped);
}

TEST(Causes, AStrippedDebianProgramGetsItsCureInTheSummaryAndInInfo) {
  REQUIRE_ROOT();
  Recorder recorder({"-d", "0.5", "--", "/usr/bin/sha256sum", "/dev/zero"});
  const Recorded recorded = recorder.Wait();
  const auto has_cure =
      AllOf(HasSubstr("No names:"), HasSubstr("sha256sum: stripped"),
            HasSubstr("-dbgsym"), HasSubstr("DEBUGINFOD_URLS"));
  EXPECT_THAT(recorded.outcome.err, has_cure);
  EXPECT_THAT(Cairn({"info", recorder.path()}).out, has_cure);
  const auto module = std::ranges::find_if(
      recorded.info["modules"],
      [](const auto& row) { return row["path"] == "/usr/bin/sha256sum"; });
  ASSERT_NE(module, recorded.info["modules"].end());
  EXPECT_EQ((*module)["why_no_names"]["cause"], "stripped_package");
  EXPECT_TRUE((*module)["why_no_rules"].is_null());
}

TEST(Causes, AWalkThatStopsInCodeWithoutTablesSaysSo) {
  REQUIRE_ROOT();
#ifndef __x86_64__
  GTEST_SKIP() << "needs x86-64";
#endif
  // It never returns, and its stack pointer is computed anew in each turn.
  const TempDir dir;
  dir.Write("lost.s",
            ".globl main\nmain: mov %rsp, %rax\nsub $4096, %rax\nxor %ebp, "
            "%ebp\n1: mov %rax, %rsp\nxor %rcx, %rax\nxor %rcx, %rax\njmp "
            "1b\n.section .note.GNU-stack\n");
  dir.Run("gcc lost.s -o lost");
  EXPECT_THAT(Record({"-d", "0.3", "--", dir / "lost"}).outcome.err,
              HasSubstr("No rules:  lost: some code has no unwind table"));
  EXPECT_THAT(Record({"--", WorkloadPath("chain_i386"), "0.3"}).outcome.err,
              HasSubstr("chain_i386: it is not 64-bit code"));
}

TEST(Causes, NamingThatWasPutOffIsForgottenOnceItIsDone) {
  REQUIRE_ROOT();
  Recorder recorder({"--no-symbolize", "--", WorkloadPath("alpha"), "0.2"});
  EXPECT_THAT(recorder.Wait().outcome.err, HasSubstr("run 'cairn symbolize"));
  ASSERT_EQ(Cairn({"symbolize", "-o", recorder.path(), recorder.path()}).status,
            0);
  EXPECT_THAT(Cairn({"info", recorder.path()}).out,
              Not(HasSubstr("--no-symbolize")));
}

}  // namespace
}  // namespace cairn::test
