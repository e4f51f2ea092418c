// OTLP, as OpenTelemetry's own decoder reads it.

#include <filesystem>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "tests/interop/agent/receiver.h"
#include "tests/interop/agent/running_agent.h"
#include "tests/support/conda_test.h"
#include "tests/support/python_truth.h"
#include "userspace/base/clock.h"

namespace cairn::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Otlp : public CondaTest {
 protected:
  void SetUp() override {
    Install({SourcePath("scripts/conda-env"), "otlp-" + GetParam(),
             "opentelemetry-proto=" + GetParam(), "protobuf>=7"});
  }

  Receiver Collector(const Arguments& flags = {}) const {
    return Receiver(flags, home_ + "/bin/python", "otlp_receiver.py");
  }
  Arguments Flags(const Receiver& collector) const {
    return {"--otlp", collector.Url(), "--dir", dir_ / "kept", "-F", "499"};
  }
  uint64_t CountStored() const { return InfoOf(dir_ / "kept")["samples"]; }

  // The first series with a frame of that function.
  static nlohmann::json SeriesWith(const Receiver& collector,
                                   const std::string& function) {
    for (const auto& request : collector.Requests()) {
      for (const auto& series : request["series"]) {
        if (series["functions"].contains(function)) return series;
      }
    }
    ADD_FAILURE() << "no " << function << " in " << collector.Stacks();
    return {};
  }

  TempDir dir_;
};

// The package's version. Its profiles are those of opentelemetry-proto 1.10.
INSTANTIATE_TEST_SUITE_P(Decoder, Otlp, testing::Values("1.45.1"));

TEST_P(Otlp, CarriesTrueStacksTotalsAndBuildIds) {
  const Receiver collector = Collector();
  const int64_t start_ns = UnixNanos();
  const std::string config =
      dir_.Write("agent.conf", "otlp = " + collector.Url() + "/\n");
  RunningAgent(
      "alpha 0.6; beta 0.3; recursion 1010 0.05; dd if=/dev/urandom "
      "of=/dev/null bs=1M count=50 2>/dev/null",
      {"--config", config, "--dir", dir_ / "kept", "-F", "499", "--interval",
       "0.3"})
      .Wait();
  EXPECT_THAT(collector.Statuses(), testing::Each(200));
  EXPECT_EQ(collector.Stacks().Total(), CountStored());
  EXPECT_NEAR(collector.Stacks("alpha").Count("main;alpha_outer;alpha_work"),
              300, 90);
  EXPECT_NEAR(collector.Stacks("beta").Count("main;beta_outer;beta_work"), 150,
              45);
  EXPECT_GT(collector.Stacks().Matching(R"(^\[truncated\];recurse;)").Total(),
            0U);

  nlohmann::json series = SeriesWith(collector, "alpha_work");
  EXPECT_EQ(series["types"],
            nlohmann::json({"samples/count", "cpu/nanoseconds"}));
  EXPECT_NEAR(series["period"].get<double>(), 1e9 / 499, 1);
  EXPECT_GT(series["time"], start_ns);
  EXPECT_LT(series["time"].get<int64_t>() + series["duration"].get<int64_t>(),
            UnixNanos());
  EXPECT_GT(series["duration"], 200 * kNanosPerMilli);
  EXPECT_NE(series["id"], SeriesWith(collector, "beta_work")["id"]);

  nlohmann::json frame = series["functions"]["alpha_work"];
  const std::string binary = frame["binary"];
  EXPECT_TRUE(std::filesystem::equivalent(binary, WorkloadPath("alpha")));
  EXPECT_EQ(frame["profile.frame.type"], "native");
  EXPECT_THAT(
      Execute({"readelf", "-n", binary}).out,
      HasSubstr("Build ID: " +
                frame["process.executable.build_id.gnu"].get<std::string>() +
                "\n"));
  // In this program, an address in the code is also its file offset.
  EXPECT_THAT(Execute({"addr2line", "-f", "-e", binary,
                       absl::StrFormat("%x", frame["offset"].get<uint64_t>())})
                  .out,
              testing::StartsWith("alpha_work\n"));
  EXPECT_EQ(
      SeriesWith(collector,
                 "vfs_read")["functions"]["vfs_read"]["profile.frame.type"],
      "kernel");
}

TEST_P(Otlp, NamesAPodAndPythonsFramesAsTheConventionsDo) {
  const std::string mount = Cgroup2Mount();
  REQUIRE(!mount.empty(), "cgroup v2");
  const std::string uid(32, 'c');
  const std::string id(64, 'e');
  const std::string top = absl::StrCat("/cairn-test-", getpid());
  const std::string cgroup = top + "/pod" + uid + "/" + id;
  std::filesystem::create_directories(mount + cgroup);
  const absl::Cleanup remove = [&] {
    Execute({"find", mount + top, "-type", "d", "-delete"});
  };
  dir_.Run("mkdir containers; touch containers/cart-1_shop_app-" + id + ".log");
  const Receiver collector = Collector();
  RunningAgent(
      absl::StrFormat("echo $$ >%s/cgroup.procs; %s %s 0.5 methods >/dev/null",
                      mount + cgroup, kSystemPython, WorkloadPath("truth.py")),
      Flags(collector) + Arguments{"--pod-logs", dir_.path(), "--label",
                                   "host=node-1", "--label", "env=prod"})
      .Wait();
  EXPECT_NEAR(collector.Stacks().Share("<module>;methods;Cart.total;spin;burn"),
              0.33, 0.15);
  nlohmann::json series = SeriesWith(collector, "Cart.total");
  nlohmann::json frame = series["functions"]["Cart.total"];
  EXPECT_EQ(frame["profile.frame.type"], "cpython");
  EXPECT_THAT(
      Execute({"sed", "-n", frame["line"].dump() + "p", frame["source"]}).out,
      HasSubstr("spin("));
  EXPECT_EQ(series["labels"],
            nlohmann::json({{"service.name", "app"},
                            {"host.name", "node-1"},
                            {"process.executable.name", "python3"},
                            {"process.linux.cgroup", cgroup},
                            {"container.id", id},
                            {"k8s.pod.uid", uid},
                            {"k8s.namespace.name", "shop"},
                            {"k8s.pod.name", "cart-1"},
                            {"k8s.container.name", "app"},
                            {"env", "prod"}}));
}

TEST_P(Otlp, SplitsALargeProfile) {
  // The first run only records, so that the second has all the time it needs.
  const Receiver collector = Collector({"--fail-first", "503"});
  const Arguments flags = {"--otlp",     collector.Url(),
                           "--dir",      dir_ / "kept",
                           "--interval", "1000",
                           "-F",         "9999",
                           "--listen",   "0"};
  RunningAgent("many_stacks 1000000 1.9", flags).Wait();
  RunningAgent next("sleep 100", flags);
  ASSERT_TRUE(Eventually(
      [&] { return next.Metric("cairn_otlp_waiting_profiles") == 0; }));
  next.Terminate();
  EXPECT_GT(collector.Stacks().stacks().size(), 16'000U);
  EXPECT_EQ(collector.Stacks().Total(), CountStored());
  std::set<std::string> ids;
  for (const auto& request : collector.Requests()) {
    for (const auto& series : request["series"]) {
      EXPECT_LE(Folded(series["folded"]).stacks().size(), 16'000U);
      EXPECT_TRUE(ids.insert(series["id"]).second);
    }
  }
}

TEST_P(Otlp, WaitsAsItIsToldAndRetriesNoOtherStatus) {
  const Receiver collector =
      Collector({"--fail-first", "429", "500", "--retry-after", "2"});
  RunningAgent agent("alpha 100",
                     Flags(collector) + Arguments{"--interval", "0.3"});
  ASSERT_TRUE(agent.process().WaitForText("exporting OTLP works again"));
  EXPECT_THAT(agent.Terminate(),
              AllOf(HasSubstr("waits in the spool: HTTP 429 not now"),
                    HasSubstr("not tried again: HTTP 500 not now"),
                    HasSubstr("1 rejected; profiles not pushed: 1 dropped")));
  const std::vector<nlohmann::json> requests = collector.Requests();
  EXPECT_GE(requests[1]["arrival"].get<double>(),
            requests[0]["arrival"].get<double>() + 2);
  EXPECT_LT(collector.Stacks().Total(), CountStored());
}

TEST_P(Otlp, CountsAPartialSuccessAndSendsNoneOfItAgain) {
  const Receiver collector =
      Collector({"--refuse", dir_.Write("refuse", R"({"alpha": 400})"),
                 "--authorization", "Bearer s3cret"});
  const Arguments flags =
      Flags(collector) + Arguments{"--token-file",
                                   dir_.Write("token", "s3cret"), "--interval",
                                   "1000"};
  EXPECT_THAT(RunningAgent("alpha 0.1; beta 0.1", flags).Wait(),
              AllOf(HasSubstr("rejected in part"),
                    HasSubstr("no room for alpha, Bearer [hidden]"),
                    HasSubstr("1 dropped, 0 left"), Not(HasSubstr("s3cret"))));
  EXPECT_THAT(collector.Statuses(), testing::Each(200));
  EXPECT_EQ(collector.Stacks("beta").Total(),
            Folded::Export(dir_ / "kept", {"--comm", "beta"}).Total());
}

TEST_P(Otlp, LosesOnlyTheSeriesThatPyroscopeRefuses) {
  const Receiver collector = Collector(
      {"--in-turn", "--refuse", dir_.Write("refuse", R"({"alpha": 500})")});
  EXPECT_THAT(RunningAgent("alpha 0.1; beta 0.1", Flags(collector)).Wait(),
              HasSubstr("HTTP 500 no room for alpha (service alpha)"));
  EXPECT_GT(collector.Stacks("beta").Total(), 0U);
  EXPECT_EQ(collector.Stacks("beta").Total(),
            Folded::Export(dir_ / "kept", {"--comm", "beta"}).Total());
}

TEST_P(Otlp, HasItsOwnProgressBesidePyroscope) {
  const Receiver pyroscope;
  // It fails the first agent's try, which is as that stops. Without the pause,
  // a try that came just before the stop would be followed by a last one.
  const Receiver collector =
      Collector({"--fail-first", "503", "--retry-after", "600"});
  const Arguments program = {"env", "XDG_STATE_HOME=" + dir_.path(),
                             CairnPath()};
  const Arguments flags = {
      "--push",     pyroscope.Url(), "--otlp", collector.Url(),
      "--interval", "1000",          "-F",     "499"};
  EXPECT_THAT(RunningAgent("alpha 0.3", flags, program).Wait(),
              testing::ContainsRegex("pushes: .* 0 left.*OTLP exports: 0 "
                                     "accepted.* 1 left"));
  const Folded pushed = pyroscope.Stacks("alpha");
  EXPECT_NEAR(pushed.Count("alpha_work"), 150, 45);

  RunningAgent("true", flags, program).Wait();
  EXPECT_EQ(collector.Stacks("alpha").stacks(), pushed.stacks());
  EXPECT_EQ(pyroscope.Stacks("alpha").stacks(), pushed.stacks());
  EXPECT_TRUE(std::filesystem::is_empty(dir_ / "cairn"));
}

}  // namespace
}  // namespace cairn::test
