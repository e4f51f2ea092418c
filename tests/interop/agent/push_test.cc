// Pushing, to a receiver that enforces Pyroscope's rules.

#include <filesystem>

#include "absl/strings/str_split.h"
#include "tests/interop/agent/receiver.h"
#include "tests/interop/agent/running_agent.h"
#include "tests/support/recorder.h"

namespace cairn::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::Not;

TEST(Push, DeliversEverySampleWithinTheServersLimits) {
  REQUIRE_ROOT();
  const TempDir dir;
  // The first run only records, so that the second has all the time it needs.
  Receiver receiver({"--fail-first", "401"});
  RunningAgent agent(
      "many_stacks 1000000 1.9; recursion 1010 0.05; thread_names \"$(printf "
      "'a\\377')\"",
      {"--push", receiver.Url(), "--dir", dir.path(), "--interval", "1000",
       "-F", "9999", "--max-memory", "2G", "--label", "env=prod"});

  agent.Wait();
  RunningAgent next("sleep 100", {"--push", receiver.Url(), "--dir", dir.path(),
                                  "--listen", "0", "--label", "env=other"});
  ASSERT_TRUE(Eventually(
      [&] { return next.Metric("cairn_push_waiting_profiles") == 0; }));
  next.Terminate();

  EXPECT_THAT(receiver.Statuses(), Each(testing::AnyOf(200, 401)))
      << receiver.process().out().substr(0, 999);
  const Folded all = receiver.Stacks();
  EXPECT_EQ(all.Total(), InfoOf(dir.path())["samples"]);
  EXPECT_GT(all.With("bottom").stacks().size(), 16'000U);
  EXPECT_GT(all.Matching(R"(^\[truncated\];recurse;)").Count("recurse;bottom"),
            100U);
  EXPECT_GT(receiver.Stacks("a\uFFFD").Count("main;named_work"), 100U);
  const nlohmann::json labels =
      receiver.Requests().at(1)["series"][0]["labels"];
  EXPECT_EQ(labels["__name__"], "process_cpu");
  EXPECT_EQ(labels["env"], "prod");
  EXPECT_TRUE(labels.contains("host"));
}

TEST(Push, AStalledReceiverAndARestartLoseNothing) {
  REQUIRE_ROOT();
  const TempDir state;
  Receiver receiver({"--fail-first", "0", "503", "429"});
  const Arguments program = {"env", "XDG_STATE_HOME=" + state.path(),
                             CairnPath()};
  const Arguments flags = {"--push", receiver.Url(), "--interval",
                           "0.2",    "-F",           "499"};
  RunningAgent first("alpha 0.6", flags, program);
  EXPECT_THAT(first.Wait(),
              AllOf(HasSubstr(" 0 lost"), HasSubstr("0 accepted")));
  EXPECT_THAT(receiver.process().out(), HasSubstr("stalling"));
  const std::string spool =
      std::filesystem::directory_iterator(state / "cairn")->path();
  const uint64_t spooled = Folded::Export(spool).Count("alpha_work");
  EXPECT_NEAR(spooled, 300, 90);

  RunningAgent second("sleep 100", flags, program);
  ASSERT_TRUE(second.process().WaitForText("pushing works again"));
  second.Terminate();
  EXPECT_EQ(receiver.Stacks().Count("alpha_work"), spooled);
  EXPECT_FALSE(std::filesystem::exists(spool));
}

TEST(Push, AWrongTokenAndASmallProxyLoseNothing) {
  REQUIRE_ROOT();
  const TempDir dir;
  Receiver receiver(
      {"--authorization", "Bearer right", "--most-bytes", "2000"});
  const Arguments flags = {"--push",       receiver.Url(),
                           "--dir",        dir / "kept",
                           "--token-file", dir.Write("token", "wrong"),
                           "-F",           "999"};
  EXPECT_THAT(RunningAgent("many_stacks 1000000 0.3", flags).Wait(),
              AllOf(HasSubstr("HTTP 401"), HasSubstr(" 0 dropped, 1 left")));

  dir.Write("token", "right");
  EXPECT_THAT(RunningAgent("true", flags).Wait(),
              HasSubstr(" 0 dropped, 0 left"));
  EXPECT_THAT(receiver.Statuses(), testing::Contains(413));
  EXPECT_EQ(receiver.Stacks().Total(), InfoOf(dir / "kept")["samples"]);
}

TEST(Push, ARefusedSeriesHoldsUpNoOtherAndNothingCountsTwice) {
  REQUIRE_ROOT();
  const TempDir dir;
  Receiver receiver(
      {"--refuse", dir.Write("refuse", R"({"alpha": 429, "demo": 400})")});
  const Arguments flags = {"--push",     receiver.Url(), "--dir", dir / "kept",
                           "--interval", "0.2",          "-F",    "199"};
  const auto stored = [&](const std::string& process) {
    return Folded::Export(dir / "kept", {"--comm", process}).Total();
  };
  const std::string log =
      RunningAgent("alpha 0.7 & demo 0.3 & beta 0.7; wait", flags).Wait();
  EXPECT_THAT(log,
              AllOf(HasSubstr("no room for alpha (service alpha)"),
                    HasSubstr("not tried again: HTTP 400 no room for demo"),
                    Not(HasSubstr("works again"))));
  EXPECT_GT(stored("beta"), 50U);
  EXPECT_EQ(receiver.Stacks("beta").Total(), stored("beta"));
  EXPECT_EQ(receiver.Stacks("alpha").Total(), 0U);

  dir.Write("refuse", "{}");
  EXPECT_THAT(RunningAgent("true", flags).Wait(),
              HasSubstr(" 0 dropped, 0 left"));
  EXPECT_EQ(receiver.Stacks("alpha").Total(), stored("alpha"));
  EXPECT_EQ(receiver.Stacks("beta").Total(), stored("beta"));
  EXPECT_EQ(receiver.Stacks("demo").Total(), 0U);
}

// One after another, the answers would take longer than the agent waits.
TEST(Push, KeepsUpWithAServerThatAnswersSlowly) {
  REQUIRE_ROOT();
  const TempDir dir;
  Receiver receiver({"--delay", "0.5"});
  EXPECT_THAT(RunningAgent("cd " + dir.path() +
                               "; for n in $(seq 60); do ln -s $1/alpha job$n; "
                               "./job$n 0.01; done",
                           {"--push", receiver.Url(), "--dir", dir / "kept",
                            "--interval", "1000", "-F", "999"})
                  .Wait(),
              HasSubstr(" 0 dropped, 0 left"));
  EXPECT_GT(receiver.Statuses().size(), 50U);
  EXPECT_EQ(receiver.Stacks().Total(), InfoOf(dir / "kept")["samples"]);
}

TEST(Push, GetsPastManySeriesThatAreRefusedSlowly) {
  REQUIRE_ROOT();
  const TempDir dir;
  nlohmann::json refused;
  for (int n = 1; n <= 60; ++n) refused[absl::StrCat("a", n)] = 504;
  Receiver receiver(
      {"--delay", "0.5", "--refuse", dir.Write("refuse", refused.dump())});
  RunningAgent("cd " + dir.path() +
                   "; for n in $(seq 60); do ln -s $1/alpha a$n; ./a$n 0.01; "
                   "done; beta 0.1",
               {"--push", receiver.Url(), "--dir", dir / "kept", "--interval",
                "1000", "-F", "999"})
      .Wait();
  EXPECT_GT(receiver.Stacks("beta").Total(), 0U);
}

TEST(Push, VerifiesTlsAndKeepsSecretsOutOfTheLog) {
  REQUIRE_ROOT();
  const TempDir dir;
  ASSERT_EQ(
      Execute({"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes",
               "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1",
               "-keyout", dir / "key", "-out", dir / "certificate"})
          .status,
      0);
  Receiver receiver({"--tls", dir / "certificate", dir / "key",
                     "--authorization", "Bearer s3cret", "--tenant", "t3nant",
                     "--fail-first", "403"});
  const auto log_until = [&](const std::string& text, const Arguments& flags) {
    RunningAgent agent(
        "alpha 100",
        flags + Arguments{"--dir", dir / "kept", "--interval", "0.2",
                          "--token-file", dir.Write("token", "s3cret\r\n")},
        {"env", "CAIRN_PUSH_TENANT=t3nant", CairnPath()});
    EXPECT_TRUE(agent.process().WaitForText(text)) << agent.process().err();
    return agent.Terminate();
  };
  const std::string url = receiver.Url("https://127.0.0.1");
  log_until("certificate problem", {"--push", url});
  log_until("host name", {"--push", receiver.Url("https://localhost"),
                          "--ca-file", dir / "certificate"});
  EXPECT_THAT(receiver.Statuses(), testing::IsEmpty());

  EXPECT_THAT(log_until("pushing works again",
                        {"--push", url, "--ca-file", dir / "certificate"}),
              AllOf(HasSubstr("HTTP 403 not now, Bearer [hidden]"),
                    HasSubstr("0 rejected"), Not(HasSubstr("s3cret")),
                    Not(HasSubstr("t3nant"))));
  EXPECT_GT(receiver.Stacks().Count("alpha_work"), 0U);
}

}  // namespace
}  // namespace cairn::test
