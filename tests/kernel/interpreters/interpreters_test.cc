// The system's PHP, Ruby and Perl, in each mode of capture.

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "tests/kernel/off_cpu/waits.h"
#include "tests/support/script_truth.h"

namespace cairn::test {
namespace {

class Scripts : public testing::TestWithParam<Interpreter> {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    REQUIRE(access(it_.command[0].c_str(), X_OK) == 0,
            it_.command[0] + "; guests have it with --runtimes");
  }

  // Of the three, the one for this language.
  std::string Pick(const std::string& php, const std::string& ruby,
                   const std::string& perl) const {
    return it_.language == "php" ? php : it_.language == "ruby" ? ruby : perl;
  }
  std::string Resting() const {
    return absl::StrCat(";", it_.prefix, "rest;.*(sleep|poll|futex)");
  }

  const Interpreter it_ = GetParam();
};

TEST_P(Scripts, StacksAreThoseOfItsOwnBacktrace) {
  const Recorded recorded = ExpectTrueScriptStacks(it_);
  const Folded& stacks = recorded.stacks;
  // On arm64, nothing marks the root of a PHP fiber's native stack.
  const Folded cut = stacks.With("[incomplete]");
  EXPECT_LT(cut.Total() - cut.Count("fibers"), 0.03 * stacks.Total()) << cut;
  // Time in the interpreter's loop is the function's own.
  EXPECT_GT(stacks.Matching("burn$").Total(),
            0.5 * stacks.Matching("burn").Total())
      << stacks;
  // Two calls from C, each below the native function that made it.
  const Folded called = stacks.Matching("callbacks;.*burn");
  EXPECT_GT(called.Total(), 10) << recorded;
  EXPECT_EQ(
      called
          .Matching(
              Pick("callbacks;usort;(.*;)?zend_(insert_)?sort;(.*;)?compare;"
                   "array_map;",
                   "callbacks;Array#sort;.*qsort_r;.*block in Object#callbacks;"
                   "Array#each_index;",
                   "callbacks;Perl_pp_sort;Perl_sortsv_flags;main::compare;"
                   "Util.so[^;]*;main::__ANON__;main::spin"))
          .Total(),
      called.Total())
      << called;
  EXPECT_GT(stacks
                .Matching(Pick(";compress;hash;.*PHP_SHA512Update",
                               "#compress;Zlib::Deflate.deflate;.*;deflate",
                               "::compress;SHA.so"))
                .Total(),
            10)
      << stacks.Matching("compress");
}

TEST_P(Scripts, FunctionsAtReusedAddressesKeepTheirNames) {
  ExpectTrueNamesUnderChurn(it_);
}

TEST_P(Scripts, HalfBuiltCallsAreNeverShown) { ExpectNoHalfBuiltCalls(it_); }

TEST_P(Scripts, ARunningProcessIsNamedFromItsFirstSample) {
  const Subprocess target(it_.Run("truth", {"100", "callbacks"}));
  ASSERT_TRUE(target.WaitForText("spin"));
  Recorder recorder({"-p", std::to_string(target.pid())});
  ASSERT_TRUE(recorder.WaitForSamples(100));
  const Recorded recorded = recorder.Interrupt();
  ExpectPrintedStacks(it_, recorder.path(), target.out());
  EXPECT_EQ(recorded.stacks.Share(it_.prefix + "burn"), 1) << recorded;
}

// cairn is stopped for all of the second one's life. The first has it learn
// where PHP's state is.
TEST_P(Scripts, AShortScriptIsNamedAfterItsExit) {
  Recorder recorder(
      Arguments{"--", "sh", "-c",
                absl::StrCat("\"$@\" compress; sleep 0.3; ", kStopRecorder,
                             "\"$@\" callbacks; kill -CONT $PPID"),
                "sh"} +
      it_.Run("truth", {"0.03"}));
  const Recorded recorded = recorder.Wait();
  ExpectPrintedStacks(it_, recorder.path(), recorded.outcome.out);
}

TEST_P(Scripts, RecursionIsCutAtTheGreatestDepth) {
  Recorder recorder(Arguments{"--max-depth", "100", "--"} +
                    it_.Run("truth", {"0.1", "recursion"}));
  recorder.Wait();
  const Folded stacks =
      Folded::Export(recorder.path(), {"--frames", "language"})
          .Matching("burn$");
  std::string kept = "[truncated];";
  for (int i = 0; i < 98; ++i) absl::StrAppend(&kept, it_.prefix, "recursion;");
  EXPECT_EQ(stacks.Share(absl::StrCat(kept, it_.prefix, "spin")), 1) << stacks;
}

TEST_P(Scripts, WaitsHaveItsFrames) {
  const Waits waits =
      RecordWaits(Arguments{"--"} + it_.Run("truth", {"0.5", "rest"}));
  EXPECT_NEAR(waits.off_cpu.Matching(Resting()).Total(), 5e5, 1e5)
      << waits.off_cpu;
}

TEST_P(Scripts, AThreadThatNeverWakesHasItsFrames) {
  const Subprocess target(it_.Run("truth", {"1000", "rest"}));
  ASSERT_TRUE(target.WaitForText("resting"));
  const Waits waits =
      RecordWaits({"-p", std::to_string(target.pid()), "-d", "0.5"});
  EXPECT_GT(waits.off_cpu.Matching(Resting()).Total(),
            0.95 * waits.duration_us())
      << waits.off_cpu;
}

INSTANTIATE_TEST_SUITE_P(System, Scripts, testing::Values(kPhp, kRuby, kPerl),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace cairn::test
