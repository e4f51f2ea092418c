#include "tests/guest/machine/machine.h"

#include <sys/stat.h>
#include <sys/utsname.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "tests/support/recorder.h"

namespace cairn::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

constexpr char kAlphaWork[] = "main;alpha_outer;alpha_work";

void ExpectRefusal(const Arguments& command,
                   const testing::Matcher<std::string>& advice) {
  const Outcome outcome = Execute(command);
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.err, advice);
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome;
}

// The kernel's walk may fail, but one that reaches the idle loop came there
// from an interrupt.
void ExpectNoIdleTime(const Folded& idle_task) {
  const Folded whole = idle_task.With("do_idle");
  EXPECT_EQ(whole.Matching("do_idle;.*(softirq|sysvec|el1h_64_irq)").Total(),
            whole.Total())
      << whole;
}

Arguments RecordBriefly(const Arguments& flags = {}) {
  return Arguments{CairnPath(), "record", "-o", "/dev/null", "-d", "0.1"} +
         flags;
}

// These two change nothing, and must come before lockdown.
class OldKernel : public testing::Test {
 protected:
  void SetUp() override {
    utsname names{};
    uname(&names);
    if (strverscmp(names.release, "5.11") >= 0)
      GTEST_SKIP() << "for Linux 5.10";
  }
};

TEST_F(OldKernel, IsToldWhatItLacks) {
  ExpectRefusal(RecordBriefly({"--off-cpu"}), HasSubstr("lacks bpf_loop"));
  ExpectRefusal({CairnPath(), "trace", WorkloadPath("demo") + ":draw"},
                HasSubstr("lacks uprobes that may sleep"));
  ExpectRefusal(RecordBriefly({"--cgroup", "/none"}),
                HasSubstr("cgroup /none"));
  const Outcome doctor = Cairn({"doctor"});
  EXPECT_EQ(doctor.status, 0);
  EXPECT_THAT(
      doctor.out,
      AllOf(ContainsRegex("ok +native stacks"),
            ContainsRegex("warning +--off-cpu +not available: .*bpf_loop")));
}

TEST_F(OldKernel, NamesTheLimitOnLockedMemory) {
  ExpectRefusal(Arguments{"sh", "-c", R"(ulimit -l 64; exec "$@")", "sh",
                          WorkloadPath("with_capabilities")} +
                    RecordBriefly(),
                HasSubstr("ulimit -l unlimited"));
}

TEST_F(Machine, AllOfItHasKernelThreadsAndAModuleLoadedMidway) {
  Recorder recorder({"-a", "-F", "499"});
  ASSERT_TRUE(recorder.WaitForSamples(0));
  ASSERT_EQ(Shell("insmod /brd.ko rd_nr=1 rd_size=32768").status, 0);
  const auto eager = SetForNow("/proc/sys/vm/dirty_background_ratio", "0");
  // While the disk is held open, it is the kernel's workers that write it back.
  Shell(
      "exec 3</dev/ram0; for i in 1 2 3 4; do "
      "dd if=/dev/zero of=/dev/ram0 bs=1M count=32; sleep 0.2; done");
  const Recorded recorded = recorder.Interrupt();
  const Folded workers = recorded.stacks.Matching(
      "^kworker[^;]*;(ret_from_fork[_a-z]*;)+kthread;worker_thread;");
  EXPECT_GT(workers.Count("brd_submit_bio"), 3U) << recorded;
  EXPECT_GT(recorded.stacks.Matching("^dd;.+;vfs_(read|write)").Total(), 3U);
  ExpectNoIdleTime(recorded.stacks.With("swapper"));
  EXPECT_THAT(recorded.info["modules"].dump(), HasSubstr("\"[brd]\""));
}

TEST_F(Machine, CpusWithNoTaskShowTheirInterruptWorkAndNoIdleTime) {
  if (access(kSecondCpu, F_OK) != 0) GTEST_SKIP() << "needs GUEST_CPUS=2";
  // The first CPU sends packets, and the second does nothing but receive them.
  const auto steered = SetForNow("/sys/class/net/lo/queues/rx-0/rps_cpus", "2");
  const Subprocess sender(
      {"taskset", "1", WorkloadPath("strain"), "1", "send"});
  ASSERT_TRUE(sender.WaitForText("ready"));
  const Arguments on_first_cpu = {"taskset", "1"};
  const Arguments flags = {"-C", "1", "-F", "499", "-d", "2"};
  const Folded idle_task = Record(flags, on_first_cpu).stacks.With("swapper");
  EXPECT_GT(idle_task.Count("net_rx_action"), 5U) << idle_task;
  ExpectNoIdleTime(idle_task);

  // It is no user's work.
  EXPECT_EQ(Record(flags + Arguments{"--user", "0"}, on_first_cpu)
                .stacks.Count("swapper"),
            0U);
}

TEST_F(Machine, CpusGoOfflineAndComeBack) {
  if (access(kSecondCpu, F_OK) != 0) GTEST_SKIP() << "needs GUEST_CPUS=2";
  const auto offline = SetForNow(kSecondCpu, "0");
  ExpectRefusal(RecordBriefly({"-C", "1"}), HasSubstr("CPU 1 is offline"));
  Recorder recorder({"-p", std::to_string(getpid())});
  ASSERT_TRUE(recorder.WaitForSamples(0));
  const auto run_on_second_cpu = [&](const std::string& name) {
    sleep(1);  // Ten times what the recorder may take to notice.
    EXPECT_EQ(Execute({"taskset", "2", WorkloadPath(name), "0.3"}).status, 0);
    sleep(1);  // What came since its last look is in doubt after a change.
  };
  Set(kSecondCpu, "1");
  run_on_second_cpu("alpha");

  // The recorder never sees this CPU offline, yet its events are dead.
  recorder.process().Signal(SIGSTOP);
  Set(kSecondCpu, "0");
  Set(kSecondCpu, "1");
  recorder.process().Signal(SIGCONT);
  run_on_second_cpu("beta");

  Set(kSecondCpu, "0");
  const Recorded recorded = recorder.Interrupt();
  EXPECT_GT(recorded.stacks.Count(kAlphaWork), 10U) << recorded;
  EXPECT_GT(recorded.stacks.Count("main;beta_outer;beta_work"), 10U)
      << recorded;
}

TEST_F(Machine, HiddenKallsymsCostsOnlyKernelNames) {
  const auto hidden = SetForNow("/proc/sys/kernel/kptr_restrict", "2");
  const Recorded recorded =
      Record({"--", "sh", "-c",
              WorkloadPath("alpha") +
                  " 0.4; dd if=/dev/zero of=/dev/null bs=1M count=200"});
  EXPECT_THAT(recorded.outcome.err, HasSubstr("kallsyms hides its addresses"));
  EXPECT_THAT(Cairn({"doctor"}).out, HasSubstr("kptr_restrict"));
  EXPECT_GT(recorded.stacks.Count(kAlphaWork), 10U) << recorded;
  EXPECT_GT(recorded.stacks.Matching("^dd;.+;\\[kernel]").Total(), 5U)
      << recorded;
  // Nor does the profile give away what the kernel hides.
  EXPECT_EQ(recorded.stacks.Matching("vfs_read|0xffff").Total(), 0U)
      << recorded;
}

TEST_F(Machine, AnEventThatNeedsAPmuIsRefused) {
  ExpectRefusal(RecordBriefly({"-e", "cache-misses"}),
                HasSubstr("no PMU that can sample cache-misses"));
}

TEST_F(Machine, FourCapabilitiesStandInForRoot) {
  const Arguments as_nobody = {WorkloadPath("with_capabilities")};
  constexpr char kParanoia[] = "/proc/sys/kernel/perf_event_paranoid";
  // Debian's kernels have this level, and start at it.
  const auto paranoid = SetForNow(kParanoia, "3");
  ExpectRefusal(as_nobody + RecordBriefly(),
                HasSubstr("perf_event_paranoid=2"));
  Set(kParanoia, "2");

  // Root's processes, whose files cannot be had through map_files.
  const TempDir dir;
  chmod(dir.path().c_str(), 0777);
  std::filesystem::copy(WorkloadPath("beta_no_id"), dir / "deleted");
  const Subprocess deleted({dir / "deleted", "1000"});
  const Subprocess alpha({WorkloadPath("alpha"), "1000"});
  ASSERT_TRUE(deleted.WaitForText("ready") && alpha.WaitForText("ready"));
  std::filesystem::remove(dir / "deleted");

  const Outcome outcome =
      Execute(as_nobody + Arguments{CairnPath(), "record", "-a", "--off-cpu",
                                    "-F", "499", "-d", "0.5", "-o", dir / "p"});
  ASSERT_EQ(outcome.status, 0) << outcome;
  const Folded stacks = Folded::Export(dir / "p", {"--metric", "wall"});
  EXPECT_GT(stacks.With("alpha;_start").Count(kAlphaWork), 0U) << stacks;
  EXPECT_GT(stacks.With("deleted;_start").Count("beta_outer;beta_work"), 0U)
      << stacks;
  EXPECT_GT(stacks.Count("do_wait"), 0U) << stacks;
}

TEST_F(Machine, TheAgentStoresWholeStacks) {
  const TempDir dir;
  const Subprocess alpha({WorkloadPath("alpha"), "1000"});
  Subprocess agent({CairnPath(), "agent", "-F", "99", "--interval", "0.5",
                    "--dir", dir / "kept"});
  ASSERT_TRUE(agent.WaitForText("sampling at"));
  sleep(2);
  agent.Signal(SIGTERM);
  ASSERT_EQ(agent.Wait().status, 0);
  const Folded stacks = Folded::Export(dir / "kept").With("alpha");
  EXPECT_GT(stacks.Total(), 20U) << stacks;
  EXPECT_GT(stacks.With("alpha;_start").Count(kAlphaWork), stacks.Total() * 0.9)
      << stacks;
}

// Not even a copy of this guest's own command line will do a second time.
TEST_F(Machine, InitRefusesToRunAsPidOneOfANamespace) {
  const Outcome outcome = Shell(
      "env $(grep -o 'cairn_token=[^ ]*' /proc/cmdline) timeout 9 unshare -pfm "
      "/init");
  EXPECT_EQ(outcome.status, 2) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("powers its machine off"));
}

// scripts/guest/read-on-host checks what this leaves.
TEST_F(Machine, LeavesAProfileForTheHost) {
  const Outcome recorded = Cairn({"record", "--no-symbolize", "-o", "/out/raw",
                                  "--", WorkloadPath("demo"), "0.2"});
  ASSERT_EQ(recorded.status, 0) << recorded;
  ASSERT_EQ(Cairn({"symbolize", "-o", "/out/named", "/out/raw"}).status, 0);
  EXPECT_GT(Folded::Export("/out/named").Count("main;compute;multiply"), 10U);
}

// Last, since only a reboot undoes it.
TEST_F(Machine, LockdownAllowsRecordingUntilItHidesKernelMemory) {
  constexpr char kLockdown[] = "/sys/kernel/security/lockdown";
  Set(kLockdown, "integrity");
  const Recorded recorded = Record({"--", WorkloadPath("alpha"), "0.4"});
  EXPECT_GT(recorded.stacks.Count(kAlphaWork), 10U) << recorded;
  Set(kLockdown, "confidentiality");
  ExpectRefusal(RecordBriefly(), HasSubstr("lockdown=integrity"));
}

}  // namespace
}  // namespace cairn::test
