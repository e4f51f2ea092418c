// The folder, the labels, the config file and the routes.

#include <filesystem>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "tests/interop/agent/running_agent.h"
#include "tests/support/recorder.h"
#include "userspace/base/clock.h"
#include "userspace/base/file.h"
#include "userspace/formats/raw/reader.h"

namespace cairn::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

std::set<std::string> StoredFiles(const std::string& folder) {
  std::set<std::string> paths;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.path().extension() == ".cairn") paths.insert(file.path());
  }
  return paths;
}

std::vector<Profile> StoredProfiles(const std::string& folder) {
  std::vector<Profile> profiles;
  for (const std::string& path : StoredFiles(folder)) {
    profiles.push_back(ReadRawProfile(ReadFile(path).value()).value().profile);
  }
  return profiles;
}

TEST(Agent, KeepsProfilesWithoutGapsAndTheFolderAnswersForAnyTime) {
  REQUIRE_ROOT();
  const TempDir dir;
  RunningAgent(
      "alpha 0.6; sleep 1; date +%s >" + dir / "noon" + "; sleep 2; beta 0.6",
      {"--dir", dir.path(), "--interval", "0.25", "-F", "499"})
      .Wait();
  const std::vector<Profile> profiles = StoredProfiles(dir.path());
  ASSERT_GT(profiles.size(), 10U);
  for (size_t i = 1; i < profiles.size(); ++i) {
    const ProfileInfo& before = profiles[i - 1].info;
    EXPECT_LT(std::abs(profiles[i].info.start_unix_ns - before.start_unix_ns -
                       before.duration_ns),
              20 * kNanosPerMilli);
  }
  const std::string noon = absl::StrCat(std::stoll(dir.Read("noon")) + 1);
  const Folded early = Folded::Export(dir.path(), {"--until", noon});
  const Folded late = Folded::Export(dir.path(), {"--since", noon});
  EXPECT_NEAR(early.Count("main;alpha_outer;alpha_work"), 300, 90) << early;
  EXPECT_NEAR(late.Count("main;beta_outer;beta_work"), 300, 90) << late;
  EXPECT_EQ(early.Count("beta") + late.Count("alpha"), 0U);
}

TEST(Agent, FlushesOnSigtermAndSharesItsFolderWithNoOther) {
  REQUIRE_ROOT();
  const TempDir dir;
  RunningAgent agent("alpha 0.5; echo done; sleep 100",
                     {"--dir", dir.path(), "--interval", "3600", "-F", "199"});
  const Outcome second = Cairn(
      {"agent", "-p", absl::StrCat(agent.script().pid()), "--dir", dir.path()});
  EXPECT_EQ(second.status, 1);
  EXPECT_THAT(second.err, HasSubstr("another agent is using"));
  ASSERT_TRUE(agent.script().WaitForText("done"));
  EXPECT_THAT(agent.Terminate(), HasSubstr("after 1 profiles"));
  EXPECT_NEAR(Folded::Export(dir.path()).Count("alpha_work"), 100, 30);
}

TEST(Agent, LabelsAProcessThatIsGoneBeforeItsSamplesAreRead) {
  REQUIRE_ROOT();
  const std::string mount = Cgroup2Mount();
  REQUIRE(!mount.empty(), "cgroup v2");
  const std::string uid = "8dbc5577-d0e2-4706-8787-57d52c03ddf2";
  const std::string top = absl::StrCat("/cairn-test-", getpid());
  const std::string id(64, 'e');
  const std::string path = top + "/pod" + uid + "/docker-" + id + ".scope";
  ASSERT_TRUE(std::filesystem::create_directories(mount + path));
  const absl::Cleanup remove = [&] {
    Execute({"find", mount + top, "-type", "d", "-delete"});
  };
  const TempDir dir;
  RunningAgent agent(
      absl::StrFormat(
          "until [ -e %s ]; do sleep 0.02; done; "
          "sh -c 'echo $$ >%s/cgroup.procs; exec alpha 0.05'; echo done",
          dir / "asleep", mount + path),
      {"--dir", dir.path(), "-F", "199", "--label", "env=prod"});
  agent.process().Signal(SIGSTOP);
  dir.Write("asleep", "");
  ASSERT_TRUE(agent.script().WaitForText("done"));
  agent.process().Signal(SIGCONT);
  agent.Wait();

  ASSERT_EQ(
      Cairn({"export", "--comm", "alpha", "-o", dir / "p.pb.gz", dir.path()})
          .status,
      0);
  const Outcome tags = Execute(
      {"go", "tool", "pprof", "-symbolize=none", "-raw", dir / "p.pb.gz"});
  EXPECT_THAT(tags.out,
              AllOf(HasSubstr("cgroup:[" + path + "]"),
                    HasSubstr("container_id:[" + id + "]"),
                    HasSubstr("pod_uid:[" + uid + "]"),
                    HasSubstr("systemd_unit:[docker-" + id + ".scope]"),
                    HasSubstr("process:[alpha]"), HasSubstr("env:[prod]"),
                    HasSubstr("host:[")))
      << tags;
}

TEST(Agent, DropsTheOldestOnAFullDiskAndRecovers) {
  REQUIRE_ROOT();
  const TempDir dir;
  RunningAgent agent(
      "alpha 100", {"--dir", dir.path(), "--interval", "0.1", "--listen", "0"},
      {"unshare", "-m", "sh", "-c",
       R"(mount -t tmpfs -o size=256k none $0 && exec "$@")", dir.path(),
       CairnPath()});
  const std::string disk =
      absl::StrCat("/proc/", agent.process().pid(), "/root", dir.path());
  ASSERT_TRUE(Eventually([&] { return StoredFiles(disk).size() >= 3; }));
  const std::string oldest = *StoredFiles(disk).begin();
  // Bounded, in case the path leads to some other disk than the small one.
  const std::string fill = "head -c 1M /dev/zero >>" + disk + "/filler";
  Shell(fill);
  ASSERT_TRUE(agent.process().WaitForText("is full; dropping the oldest"));
  EXPECT_FALSE(std::filesystem::exists(oldest));

  // Now not even one fits.
  ASSERT_TRUE(Eventually([&] {
    Shell("cd " + disk + " && rm -f *.cairn && " + fill);
    return agent.Metric(R"(cairn_samples_lost_total{cause="write_failed"})") >
           0;
  }));
  std::filesystem::remove(disk + "/filler");
  ASSERT_TRUE(agent.process().WaitForText("recovered"));
  EXPECT_THAT(Cairn({"info", disk}).out, HasSubstr("write_failed"));
  agent.Terminate();
}

TEST(Agent, ServesGoPprofAndPrometheus) {
  REQUIRE_ROOT();
  const TempDir dir;
  // Without names, pprof would ask the agent for them.
  ASSERT_EQ(Execute({"strip", "-o", dir / "bare", WorkloadPath("beta")}).status,
            0);
  RunningAgent agent("alpha 100 & " + dir / "bare" + " 100",
                     {"--listen", ":0", "-F", "199", "--dir", dir / "kept",
                      "--interval", "3600"});
  EXPECT_EQ(agent.Get("/healthz"), "ok\n");
  const Outcome top =
      Execute({"env", "PPROF_TMPDIR=" + dir.path(), "go", "tool", "pprof",
               "-top", agent.Url("/debug/pprof/profile?seconds=1")});
  EXPECT_THAT(top.out, AllOf(HasSubstr("Duration: 1s"), HasSubstr("alpha_work"),
                             HasSubstr("bare+0x")))
      << top;

  const Outcome lint =
      Execute({"promtool", "check", "metrics"}, agent.Get("/metrics"));
  EXPECT_EQ(lint.status, 0) << lint;
  EXPECT_GT(agent.Metric("cairn_samples_total"), 10);
  EXPECT_GT(agent.Metric("cairn_complete_stacks_ratio"), 0.9);
  EXPECT_GT(agent.Metric("process_resident_memory_bytes"), 1e6);
  EXPECT_GT(agent.Metric("process_cpu_seconds_total"), 0);
  EXPECT_EQ(agent.Metric(R"(cairn_samples_lost_total{cause="ring_full"})"), 0);

  // A scrape neither cuts a profile nor holds up the end.
  Subprocess scrape({"curl", "-v", "--noproxy", "*", "-o", dir / "cut.pb.gz",
                     agent.Url("/debug/pprof/profile?seconds=300")});
  ASSERT_TRUE(scrape.WaitForText("> Accept"));
  // The first rise may be of samples from before the request.
  for (int rise = 0; rise < 2; ++rise) {
    const double samples = agent.Metric("cairn_samples_total");
    ASSERT_TRUE(Eventually(
        [&] { return agent.Metric("cairn_samples_total") > samples + 50; }));
  }
  EXPECT_THAT(agent.Terminate(), HasSubstr("after 1 profiles"));
  EXPECT_EQ(scrape.Wait().status, 0);
  EXPECT_GT(Folded::Export(dir / "cut.pb.gz").Count("alpha_work"), 0U);
}

TEST(AgentConfig, ReadsAsPeopleSaveItAndYieldsToFlags) {
  REQUIRE_ROOT();
  const TempDir dir;
  const std::string config = dir.Write(
      "agent.conf",
      "\xef\xbb\xbf# Ours\r\n\r\n\tfreq\t=\t97  # a prime\r\ninterval=5\r\n"
      "dir = \"" +
          dir / "a #1" +
          "\"\r\nall-cpus = true\r\nunwind = fp\r\n"
          "label = env=dev\r\nlabel = team=db#2\r\nkeep = 1.5 MiB");
  EXPECT_THAT(RunningAgent("true", {"--config", config, "--interval", "7",
                                    "--label", "env=prod", "--unwind", "auto"})
                  .Wait(),
              HasSubstr("at 97 Hz, a profile every 7 s"));
  ProfileInfo info = StoredProfiles(dir / "a #1").at(0).info;
  EXPECT_EQ(info.labels["env"], "prod");
  EXPECT_EQ(info.labels["team"], "db#2");
  EXPECT_EQ(info.properties["unwind"], "auto");
}

TEST(AgentConfig, ErrorsNameTheLine) {
  const TempDir dir;
  for (const auto& [line, error] : std::map<std::string, std::string>{
           {"intervall = 5", "unknown key 'intervall'"},
           {"keep = lots", "size such as"},
           {"max-memory = 128", "at least 24M"},
           {"interval = 0", "must be from 0.1"},
           {"interval = soon", "takes a number"},
           {"freq = 20", "set twice"},
           {"label = a-b=c", "not a label's name"},
           {"dir =", "takes a value"},
           {"dir = ~/profiles", "give the full path"},
           {"[agent]", "NAME = VALUE"}}) {
    const Outcome outcome =
        Cairn({"agent", "-p", "2147483647", "--config",
               dir.Write("agent.conf", "freq = 19\r\n\r\n" + line + "\r\n")});
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, ContainsRegex("agent.conf, line 3: .*" + error));
  }
}

TEST(AgentConfig, RefusesADebugFolderThatIsNotThere) {
  const TempDir dir;
  const Outcome outcome =
      Cairn({"agent", "-p", "2147483647", "--debug-dir", dir / "none"});
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("--debug-dir " + dir / "none"));
}

}  // namespace
}  // namespace cairn::test
