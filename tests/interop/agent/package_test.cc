// The Debian package and `cmake --install`, each in a scratch root.

#include <filesystem>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tests/interop/agent/running_agent.h"
#include "tests/support/folded.h"

namespace cairn::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;

std::string BuildFolder() {
  return std::filesystem::path(CairnPath()).parent_path();
}

// The words that a script prints, given its arguments as $0, $1 and so on.
Arguments WordsFrom(const std::string& script, const Arguments& arguments) {
  const Outcome outcome = Execute(Arguments{"bash", "-c", script} + arguments);
  EXPECT_EQ(outcome.err, "");
  return absl::StrSplit(outcome.out, absl::ByAnyChar(" \n"), absl::SkipEmpty());
}

TEST(Package, DoesItsJobOutsideTheCheckout) {
  REQUIRE_ROOT();
  const TempDir dir;
  const Outcome packed =
      Execute({"cpack", "-G", "DEB", "-B", dir.path(), "--config",
               BuildFolder() + "/CPackConfig.cmake"});
  ASSERT_EQ(packed.status, 0) << packed;
  const std::string deb = WordsFrom("echo $0/cairn_*.deb", {dir.path()}).at(0);
  EXPECT_THAT(Execute({"dpkg-deb", "-f", deb, "Package", "Depends"}).out,
              "Package: cairn\n");
  // In a root with no other package, since it must need none.
  const std::string install =
      "mkdir -p $0/var/lib/dpkg; "
      "dpkg --root=$0 --log=/dev/null --no-triggers --force-script-chrootless "
      "-i $1";
  const Outcome installed = Execute({"sh", "-ec", install, dir / "root", deb});
  ASSERT_EQ(installed.status, 0) << installed;
  EXPECT_FALSE(std::filesystem::exists(dir / "root/etc/systemd"));
  const std::string cairn = dir / "root/usr/bin/cairn";
  EXPECT_EQ(Execute({cairn, "--version"}).out, Cairn({"--version"}).out);

  // With the packaged settings, and no capability that the unit withholds.
  const std::string capabilities =
      WordsFrom(
          R"(sed -n '/^CapabilityBoundingSet=/ { s/.*=//; s/ *CAP_/,+/g; p; }' $0 | tr A-Z a-z)",
          {dir / "root/usr/lib/systemd/system/cairn-agent.service"})
          .at(0);
  RunningAgent agent("alpha 1.5; echo done; sleep 100",
                     {"--config", dir / "root/etc/cairn/agent.conf", "--dir",
                      "kept", "--listen", "0"},
                     {"env", "-C", dir.path(), "setpriv", "--no-new-privs",
                      "--bounding-set=-all" + capabilities, cairn});
  EXPECT_EQ(agent.Get("/healthz"), "ok\n");
  ASSERT_TRUE(agent.script().WaitForText("done"));
  agent.Terminate();
  const Folded stacks(
      Execute({cairn, "export", "-f", "folded", dir / "kept"}).out);
  EXPECT_NEAR(stacks.Count("main;alpha_outer;alpha_work"), 28, 14) << stacks;
  const Outcome recorded =
      Execute({"env", "-C", dir.path(), cairn, "record", "-o", "flame.html",
               "--", WorkloadPath("beta"), "0.1"});
  EXPECT_EQ(recorded.status, 0) << recorded;
  EXPECT_THAT(dir.Read("flame.html"), HasSubstr("<canvas"));
}

class Installed : public testing::Test {
 protected:
  void SetUp() override { Install(); }
  void Install() const {
    const Outcome outcome = Execute(
        {"cmake", "--install", BuildFolder(), "--prefix", prefix_.path()});
    ASSERT_EQ(outcome.status, 0) << outcome;
  }
  Arguments Complete(const Arguments& words) const {
    return WordsFrom(
        R"(. /usr/share/bash-completion/bash_completion
           . $0/share/bash-completion/completions/cairn
           compopt() { :; }
           COMP_WORDS=($0/bin/cairn "$@") COMP_CWORD=$#
           COMP_LINE=${COMP_WORDS[*]} COMP_POINT=${#COMP_LINE}
           _cairn $0/bin/cairn; echo "${COMPREPLY[@]}")",
        Arguments{prefix_.path()} + words);
  }

  TempDir prefix_;
};

TEST_F(Installed, TheManPageAndCompletionKnowEverySubcommandAndFlag) {
  const std::string page = prefix_ / "share/man/man1/cairn.1.gz";
  const Arguments commands =
      WordsFrom(R"($0 --help | grep -oP '^  \K[a-z]+(?=  )')", {CairnPath()});
  ASSERT_THAT(commands, IsSupersetOf({"record", "agent", "doctor"}));
  EXPECT_EQ(Complete({""}), commands);
  for (const std::string& command : commands) {
    const Arguments flags =
        WordsFrom(R"($0 $1 --help | grep -oP '^  \K-\S+' | tr , ' ')",
                  {CairnPath(), command});
    ASSERT_THAT(flags, Contains("--help"));
    EXPECT_EQ(Complete({command, "-"}), flags);
    const Arguments section = WordsFrom(
        R"(man --warnings -l $0 | sed -nE "/^   cairn $1$/,/^ {0,3}[^ ]/p" | tr , ' ')",
        {page, command});
    EXPECT_THAT(section, IsSupersetOf(flags)) << command;
  }
  EXPECT_EQ(Complete({"record", "--unwind", ""}), (Arguments{"auto", "fp"}));
  EXPECT_EQ(Complete({"export", "-f", "s"}), (Arguments{"svg", "speedscope"}));
  EXPECT_THAT(Complete({"report", prefix_ / "b"}), Contains(prefix_ / "bin"));
}

TEST_F(Installed, TheUnitIsValidAndHardenedAndSettingsSurviveAnUpgrade) {
  const std::string unit = prefix_ / "lib/systemd/system/cairn-agent.service";
  const Outcome verified =
      Execute({"systemd-analyze", "verify", "--man=no", unit});
  EXPECT_EQ(verified.status, 0) << verified;
  EXPECT_THAT(verified.err, Not(HasSubstr("cairn-agent")));
  const Outcome exposure = Execute(
      {"systemd-analyze", "security", "--offline=yes", "--threshold=45", unit});
  EXPECT_EQ(exposure.status, 0) << exposure;

  EXPECT_THAT(prefix_.Read("lib/systemd/system/cairn-agent.service"),
              HasSubstr("--config " +
                        prefix_.Write("etc/cairn/agent.conf", "keep = 5G")));
  Install();
  EXPECT_EQ(prefix_.Read("etc/cairn/agent.conf"), "keep = 5G");
}

// A name, or all that a group such as @system-service holds.
std::set<std::string> SystemCallsOf(const std::string& name) {
  if (!name.starts_with('@')) return {name};
  std::set<std::string> calls;
  for (const std::string& member : WordsFrom(
           "systemd-analyze syscall-filter $0 | sed '1d; /#/d'", {name})) {
    calls.merge(SystemCallsOf(member));
  }
  return calls;
}

std::set<std::string> SystemCallsAllowedBy(const std::string& unit) {
  std::set<std::string> allowed;
  for (absl::string_view line : absl::StrSplit(unit, '\n')) {
    if (!absl::ConsumePrefix(&line, "SystemCallFilter=")) continue;
    const bool denies = absl::ConsumePrefix(&line, "~");
    for (const std::string& name : Arguments(absl::StrSplit(line, ' '))) {
      for (const std::string& call : SystemCallsOf(name)) {
        if (denies) {
          allowed.erase(call);
        } else {
          allowed.insert(call);
        }
      }
    }
  }
  // These add a filter of their own, which cannot read openat2's arguments.
  if (absl::StrContains(unit, "\nRestrictSUIDSGID=") ||
      absl::StrContains(unit, "\nDynamicUser=")) {
    allowed.erase("openat2");
  }
  return allowed;
}

TEST_F(Installed, TheUnitAllowsEverySystemCallThatTheAgentMakes) {
  REQUIRE_ROOT();
  const TempDir dir;
  // It pushes to a second agent, which answers with an error.
  RunningAgent server("sleep 100", {"--listen", "0"});
  RunningAgent agent(
      "alpha 0.3; until [ -e " + dir / "end" + " ]; do sleep 0.02; done",
      {"--dir", dir / "kept", "--interval", "0.1", "-F", "199", "--listen", "0",
       "--push", server.Url("")},
      {"strace", "-fqq", "-o", dir / "calls", CairnPath()});
  EXPECT_NE(agent.Get("/debug/pprof/profile?seconds=1"), "");
  EXPECT_GT(agent.Metric("cairn_samples_total"), 0);
  dir.Write("end", "");
  agent.Wait();

  Arguments made = WordsFrom(R"(grep -oP '^\d+ +\K\w+(?=\()' $0 | sort -u)",
                             {dir / "calls"});
  EXPECT_THAT(made, IsSupersetOf({"bpf", "openat2", "connect"}));
  const std::set<std::string> allowed = SystemCallsAllowedBy(
      prefix_.Read("lib/systemd/system/cairn-agent.service"));
  std::erase_if(made, [&](const auto& call) { return allowed.contains(call); });
  EXPECT_THAT(made, testing::IsEmpty());
}

}  // namespace
}  // namespace cairn::test
