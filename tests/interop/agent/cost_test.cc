// What the agent leaves out to cost less, and that it says so.

#include "tests/interop/agent/receiver.h"
#include "tests/interop/agent/running_agent.h"
#include "tests/support/recorder.h"

namespace cairn::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;

Folded NamedLater(const std::string& input) {
  const TempDir dir;
  const Outcome outcome =
      Cairn({"symbolize", "-o", dir / "named.cairn", input});
  EXPECT_EQ(outcome.status, 0) << outcome;
  return Folded::Export(dir / "named.cairn");
}

TEST(AgentCost, WithoutSymbolizingItsProfilesAreValidAndGetNamesLater) {
  REQUIRE_ROOT();
  const TempDir dir;
  Receiver receiver;
  RunningAgent agent(
      "alpha 100", {"--config", dir.Write("conf", "no-symbolize = true"),
                    "--dir", dir / "kept", "--push", receiver.Url(), "--listen",
                    "0", "-F", "199", "--interval", "0.5"});
  const std::string scraped =
      dir.Write("scraped.pb.gz", agent.Get("/debug/pprof/profile?seconds=1"));
  agent.Terminate();

  EXPECT_EQ(Folded::Export(dir / "kept").Count("alpha_work"), 0U);
  EXPECT_THAT(Cairn({"info", dir / "kept"}).out,
              HasSubstr("recorded with --no-symbolize"));
  EXPECT_GT(NamedLater(dir / "kept").Count("main;alpha_outer;alpha_work"), 10U);

  EXPECT_THAT(receiver.Statuses(), Each(200));
  EXPECT_EQ(receiver.Stacks().Total(), InfoOf(dir / "kept")["samples"]);
  EXPECT_GT(receiver.Stacks().Matching(R"(;alpha\+0x)").Total(), 10U);

  EXPECT_THAT(Execute({"go", "tool", "pprof", "-top", scraped}).out,
              HasSubstr("alpha+0x"));
  EXPECT_GT(NamedLater(scraped).Count("main;alpha_outer;alpha_work"), 10U);
}

TEST(AgentCost, SaysWhatItGivesUpForItsMemoryLimit) {
  REQUIRE_ROOT();
  const TempDir dir;
  // The ring buffer leaves nothing for names.
  RunningAgent agent("alpha 100", {"--max-memory", "24M", "--ring-size", "32",
                                   "--dir", dir.path(), "--listen", "0", "-F",
                                   "199", "--interval", "0.5"});
  ASSERT_TRUE(Eventually([&] {
    return agent.Metric(R"(cairn_memory_limit_frames_total{without="names"})") >
           0;
  }));
  EXPECT_EQ(agent.Metric("cairn_memory_limit_bytes"), 24 << 20);
  EXPECT_THAT(agent.Terminate(),
              HasSubstr("--max-memory 24M, some frames go without names"));
  // The last profile is named after the ring buffer has gone.
  const std::string first = dir / dir.Run("printf %s $(ls | head -1)");
  EXPECT_THAT(Cairn({"info", first}).out,
              AllOf(HasSubstr("did not fit in the agent's --max-memory"),
                    HasSubstr("memory_limit_frames_without_names")));
  EXPECT_GT(NamedLater(first).Count("main;alpha_outer;alpha_work"), 0U);
}

TEST(AgentCost, ALargeRingBufferCostsNoNamesByDefault) {
  REQUIRE_ROOT();
  const TempDir dir;
  RunningAgent("alpha 0.3",
               {"--ring-size", "128", "--dir", dir.path(), "-F", "199"})
      .Wait();
  EXPECT_GT(Folded::Export(dir.path()).Count("alpha_work"), 10U);
}

TEST(AgentCost, ClosesAFullProfileEarlyAndLosesNothing) {
  REQUIRE_ROOT();
  const TempDir dir;
  RunningAgent agent("many_stacks 1000000 100",
                     {"--dir", dir.path(), "--interval", "3600", "-F", "9999",
                      "--listen", "0"});
  ASSERT_TRUE(agent.process().WaitForText("a profile was full"));
  EXPECT_GT(agent.Metric("cairn_profiles_closed_early_total"), 0);
  const std::string log = agent.Terminate();
  EXPECT_THAT(log, testing::Not(HasSubstr("after 1 profiles")));
  EXPECT_THAT(log, HasSubstr(absl::StrCat(
                       " ", InfoOf(dir.path())["samples"].get<uint64_t>(),
                       " samples")));
}

}  // namespace
}  // namespace cairn::test
