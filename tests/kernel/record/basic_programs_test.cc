// What a kernel without bpf_loop gets. On any other, CAIRN_BASIC_BPF asks for
// the same programs.

#include "tests/support/expectations.h"
#include "tests/support/recorder.h"

namespace cairn::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

const Arguments kBasic = {"env", "CAIRN_BASIC_BPF=1"};

TEST(BasicPrograms, WalkWholeStacksMostlyWithoutCopies) {
  REQUIRE_ROOT();
  const Recorded recorded =
      Record({"--", WorkloadPath("recursion"), "500", "1"}, kBasic);
  std::string descent = "main";
  for (int i = 0; i < 500; ++i) descent += ";recurse";
  EXPECT_GT(recorded.stacks.Share(descent), 0.9) << recorded;
  EXPECT_GT(recorded.CompleteShare(), 0.97) << recorded;
  EXPECT_LT(recorded.info.at("counters").at("stack_copies").get<uint64_t>(),
            recorded.stacks.Total() / 3);
}

TEST(BasicPrograms, FindTheUserStackBelowASystemCall) {
  REQUIRE_ROOT();
  const Recorded recorded =
      Record({"-d", "0.5", "--", WorkloadPath("strain"), "1", "send"}, kBasic);
  const Folded in_kernel = recorded.stacks.Matching("sys_send");
  EXPECT_GT(in_kernel.Total(), 20U) << recorded;
  EXPECT_GT(in_kernel.With("main").Total(), in_kernel.Total() * 0.9)
      << in_kernel;
}

TEST(BasicPrograms, SayWhatTheyCannotDo) {
  REQUIRE_ROOT();
  const Recorded python = Record(
      {"--", "/usr/bin/python3", "-c", "sum(i * i for i in range(3000000))"},
      kBasic);
  EXPECT_THAT(python.outcome.err,
              ContainsRegex("python3.* is an interpreter.*native frames only"));
  EXPECT_GT(python.stacks.Share("_PyEval_EvalFrameDefault"), 0.5) << python;

  const Outcome waits =
      Execute(kBasic + Arguments{CairnPath(), "record", "--off-cpu", "-o",
                                 "/dev/null", "--", "true"});
  EXPECT_EQ(waits.status, 1);
  EXPECT_THAT(waits.err, HasSubstr("cannot record --off-cpu"));
}

}  // namespace
}  // namespace cairn::test
