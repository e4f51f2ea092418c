// Code that is not simply a mapped file is named and unwound all the same.

#include <string>

#include "absl/strings/str_cat.h"
#include "tests/support/expectations.h"
#include "tests/support/recorder.h"

namespace cairn::test {
namespace {

// Records the process whose PID begins `target`'s output, or else `target`.
Recorded AttachTo(const Subprocess& target) {
  EXPECT_TRUE(target.WaitForText("ready")) << target.err();
  const int printed = atoi(target.out().c_str());
  Recorder recorder(
      {"-p", std::to_string(printed != 0 ? printed : target.pid())});
  EXPECT_TRUE(recorder.WaitForSamples(100));
  return recorder.Interrupt();
}

Arguments CopyingCommand(const char* how, const char* seconds,
                         bool of_library) {
  Arguments command = {WorkloadPath("copied_code"), how, seconds};
  if (of_library) command.push_back(WorkloadPath("alpha_plugin.so"));
  return command;
}

TEST(CopiedCode, KeepsItsNamesAndRules) {
  REQUIRE_ROOT();
  for (const auto& [how, of_library] : {std::pair("mremap", false),
                                        {"memfd", false},
                                        {"mremap", true},
                                        {"slowly", true}}) {
    const char* stack =
        of_library ? "main;plugin_run;alpha_work" : "main;own_run;own_work";
    for (const Recorded& recorded :
         {Record(Arguments{"--"} + CopyingCommand(how, "0.4", of_library)),
          AttachTo(Subprocess(CopyingCommand(how, "100", of_library)))}) {
      EXPECT_GT(recorded.stacks.With("_start").Share(stack), 0.8)
          << how << recorded;
      EXPECT_GT(recorded.CompleteShare(), 0.8) << how << recorded;
    }
  }
}

TEST(CopiedCode, OtherCodeInALibrarysPlaceGetsNoneOfItsNames) {
  REQUIRE_ROOT();
  for (const char* how : {"jit", "jit_moved", "jit_over"}) {
    for (const Recorded& recorded :
         {Record(Arguments{"--"} + CopyingCommand(how, "0.2", true)),
          AttachTo(Subprocess(CopyingCommand(how, "100", true)))}) {
      EXPECT_GT(recorded.stacks.Matching("\\[jit]").Total(), 80U)
          << how << recorded;
      EXPECT_EQ(recorded.stacks.Matching("plugin_run|alpha_work").Total(), 0U)
          << how << recorded;
    }
  }
}

class ForkedJit : public testing::TestWithParam<const char*> {};

TEST_P(ForkedJit, AWorkerHasItsParentsNamesAndItsOwn) {
  REQUIRE_ROOT();
  for (const char* parent : {"wait", "exit", "reuse"}) {
    // On one CPU, the parent reuses the address before cairn sees the fork.
    if (parent == std::string("reuse") && sysconf(_SC_NPROCESSORS_ONLN) < 2)
      continue;
    // cat lasts as long as the worker does.
    const Recorded recorded =
        Record({"--", "unshare", "-m", "sh", "-c",
                absl::StrCat("cd ", WorkloadPath(""),
                             "; mount -t tmpfs none /tmp && ./forking_jit ",
                             GetParam(), " ", parent, " 0.2 | cat")});
    const Folded worker = recorded.stacks.With("worker");
    EXPECT_NEAR(worker.Share("inherited"), 0.5, 0.15) << parent << recorded;
    EXPECT_NEAR(worker.Share("own"), 0.5, 0.15) << parent << recorded;
    EXPECT_EQ(worker.Count("replaced"), 0U) << recorded;
  }
}

TEST_P(ForkedJit, AlsoWhenTheForkCameBeforeTheRecording) {
  REQUIRE_ROOT();
  const TempDir jail;
  jail.Run("mkdir tmp; cp " + WorkloadPath("forking_jit") + " jit");
  // Only a jitdump says whom a worker without a parent was forked from.
  const char* parent = GetParam() == std::string("dump") ? "exit" : "wait";
  const Recorded recorded = AttachTo(
      Subprocess({"chroot", jail.path(), "/jit", GetParam(), parent, "100"}));
  EXPECT_GT(recorded.stacks.Share("inherited"), 0.9) << recorded;
}

INSTANTIATE_TEST_SUITE_P(Listing, ForkedJit, testing::Values("map", "dump"));

}  // namespace
}  // namespace cairn::test
