// Each release of HotSpot and Node, in each of its tiers.

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/support/conda_test.h"
#include "tests/support/expectations.h"
#include "tests/support/vm_truth.h"

namespace cairn::test {
namespace {

// The parameter is conda-forge's name for it.
class Release : public CondaTest {
 protected:
  void SetUp() override {
    Install({SourcePath("scripts/conda-env"),
             absl::StrReplaceAll(GetParam(), {{"=", "-"}}), GetParam()});
    vm_ = absl::StartsWith(GetParam(), "openjdk")
              ? Vm::Java(home_ + "/bin/java")
              : Vm::Node(home_ + "/bin/node");
  }

  Vm vm_;
};

TEST_P(Release, HasTrueStacksInEachTier) {
  std::vector<Arguments> tiers = {{}, {"-Xint"}, {"-XX:TieredStopAtLevel=1"}};
  if (!vm_.is_java) {
    tiers = {{},
             {"--max-lazy", "--no-opt", "--no-sparkplug"},
             {"--no-opt", "--always-sparkplug"}};
    if (GetParam() == "nodejs=24") {
      for (Arguments& tier : tiers) {
        if (!tier.empty()) tier.emplace_back("--no-maglev");
      }
      tiers.push_back({"--no-turbofan"});
    }
  }
  for (const Arguments& flags : tiers) {
    SCOPED_TRACE(testing::PrintToString(flags));
    ExpectTrueVmStacks(vm_, vm_.Truth({"1"}, flags));
  }
}

TEST_P(Release, HasNoWrongNameUnderChurn) {
  ExpectNoWrongNameUnderChurn(vm_, 3);
}

std::string NameOfPackage(const testing::TestParamInfo<std::string>& info) {
  return absl::StrReplaceAll(info.param, {{"=", "_"}});
}

INSTANTIATE_TEST_SUITE_P(Vms, Release,
                         testing::Values("openjdk=11", "openjdk=17",
                                         "openjdk=21", "openjdk=25",
                                         "nodejs=18", "nodejs=20", "nodejs=22",
                                         "nodejs=24"),
                         NameOfPackage);

class Contained : public Release {};

TEST_P(Contained, IsReadThroughItsOwnMounts) {
  const TempDir dir;
  Vm inside = vm_;
  inside.program = absl::StrReplaceAll(vm_.program, {{home_, dir.path()}});
  ExpectTrueVmStacks(
      inside, Arguments{"unshare", "-pf", "--mount-proc", "sh", "-c",
                        R"(mount --bind $0 $1 && shift && exec "$@")", home_,
                        dir.path()} +
                  inside.Truth({"1"}));
}

INSTANTIATE_TEST_SUITE_P(Vms, Contained,
                         testing::Values("openjdk=21", "nodejs=22"),
                         NameOfPackage);

class Inlining : public Release {};

TEST_P(Inlining, TheLeafsInlinedMethodsHaveTheirShares) {
  Arguments command = vm_.Truth({"1.5"});
  std::ranges::replace(command, "-XX:CompileCommand=dontinline,Truth::burn",
                       "-XX:CompileCommand=inline,Truth::*");
  const Folded work =
      Record(Arguments{"--"} + command).stacks.With("Truth.work");
  EXPECT_NEAR(
      work.Matching("Truth.round;Truth.heavy;Truth.inner;Truth.burn$").Total(),
      3.0 / 8 * work.Total(), 0.12 * work.Total())
      << work;
}

INSTANTIATE_TEST_SUITE_P(Vms, Inlining,
                         testing::Values("openjdk=11", "openjdk=25"),
                         NameOfPackage);

class Workers : public Release {};

TEST_P(Workers, HaveTrueStacks) {
  ExpectTrueVmStacks(vm_, vm_.Truth({"1", "worker"}));
}

INSTANTIATE_TEST_SUITE_P(Vms, Workers,
                         testing::Values("nodejs=18", "nodejs=22", "nodejs=24"),
                         NameOfPackage);

class Unknown : public Release {};

TEST_P(Unknown, KeepsItsNativeStackAndGetsOneNote) {
  const Arguments work =
      vm_.is_java
          ? Arguments{home_ + "/bin/javac", "-help"}
          : Arguments{vm_.program, "-e", "for (let i = 0; i < 2e8; i++);"};
  const Recorded recorded =
      Record(Arguments{"--", "sh", "-c", R"("$@"; "$@")", "sh"} + work);
  const std::string& said = recorded.outcome.err;
  EXPECT_THAT(
      said,
      testing::HasSubstr(
          vm_.is_java
              ? "is HotSpot of Java 8 or older, and this cairn knows 11, 17"
              : "is V8 9.4, and this cairn knows 10.2 to"));
  EXPECT_EQ(said.find("cairn knows"), said.rfind("cairn knows")) << said;
  EXPECT_THAT(said, testing::HasSubstr("JIT frames of"));
  EXPECT_THAT(said, testing::Not(testing::HasSubstr("Language:")));
}

INSTANTIATE_TEST_SUITE_P(Vms, Unknown,
                         testing::Values("openjdk=8", "nodejs=16"),
                         NameOfPackage);

}  // namespace
}  // namespace cairn::test
