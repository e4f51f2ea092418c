// Steps programs one instruction at a time, keeps the true call stack from the
// calls and returns that it sees, and checks the walk against it at every step.

#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <csignal>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"
#include "userspace/process/process_tracker.h"
#include "userspace/unwind/walk/thread_walker.h"

namespace cairn::test {
namespace {

class Tracee {
 public:
  // Runs it to its first trap. Null if it does not get there.
  static std::unique_ptr<Tracee> Start(const std::string& program) {
    const pid_t pid = fork();
    if (pid < 0) return nullptr;
    if (pid == 0) {
      ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
      execl(program.c_str(), program.c_str(), nullptr);
      _exit(1);
    }
    std::unique_ptr<Tracee> tracee(new Tracee(pid));
    const bool is_at_trap =
        tracee->Wait() == SIGTRAP && tracee->Resume(PTRACE_CONT, 0) == SIGTRAP;
    return is_at_trap ? std::move(tracee) : nullptr;
  }
  Tracee(const Tracee&) = delete;
  Tracee& operator=(const Tracee&) = delete;
  ~Tracee() {
    // Once it is reaped, its PID may be anyone's.
    if (has_ended_) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  uint32_t pid() const { return pid_; }
  const user_regs_struct& registers() const { return registers_; }

  // The signal that stopped it next, or 0.
  int Resume(__ptrace_request request, int signal) {
    ptrace(request, pid_, nullptr, signal);
    return Wait();
  }

  bool Read(uint64_t address, uint64_t* word) const {
    const iovec ours{word, sizeof(*word)};
    const iovec theirs{reinterpret_cast<void*>(address), sizeof(*word)};
    return process_vm_readv(pid_, &ours, 1, &theirs, 1, 0) == sizeof(*word);
  }
  uint64_t Word(uint64_t address) const {
    uint64_t word = 0;
    EXPECT_TRUE(Read(address, &word));
    return word;
  }

 private:
  explicit Tracee(pid_t pid) : pid_(pid) {}

  int Wait() {
    int status = 0;
    has_ended_ = waitpid(pid_, &status, 0) != pid_ || !WIFSTOPPED(status);
    ptrace(PTRACE_GETREGS, pid_, nullptr, &registers_);
    return has_ended_ ? 0 : WSTOPSIG(status);
  }

  pid_t pid_;
  bool has_ended_ = false;
  user_regs_struct registers_{};
};

// Walks a stopped process with the recorder's own rule cache and walker.
class TraceeWalker {
 public:
  explicit TraceeWalker(const Tracee& tracee)
      : tracee_(tracee),
        process_(tracker_.At({.pid = tracee.pid()}, /*time_ns=*/1)) {}

  // Root first, without the innermost frame. Nothing unless it is complete.
  std::optional<std::vector<uint64_t>> Callers() {
    const user_regs_struct& r = tracee_.registers();
    const cairn_walk start = {
        .pc = r.rip,
        .sp = r.rsp,
        .fp = r.rbp,
        .base_slot = CAIRN_BASE_IN_REGISTER,
        .interrupted = 1,
        .registers = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp,
                      r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15,
                      r.rip}};
    const auto read = [&](uint64_t address, uint64_t* word) {
      return tracee_.Read(address, word);
    };
    const auto on_code = [](const CodePlace&) {};
    std::vector<NativeFrame> frames;
    if (ThreadWalker(tracker_, rules_,
                     {*process_, tracee_.pid(), read, on_code})
            .Walk(start, 100, frames) != CAIRN_STOP_COMPLETE) {
      return std::nullopt;
    }
    std::vector<uint64_t> callers;
    for (size_t i = frames.size(); i-- > 1;) {
      callers.push_back(frames[i].address().value());
    }
    return callers;
  }

  std::string Place() const {
    const RuntimeAddress pc(tracee_.registers().rip);
    const Mapping* mapping = process_->memory.Find(pc);
    return absl::StrCat(mapping->file->path, "+",
                        absl::Hex(mapping->OffsetOf(pc).value()));
  }

 private:
  const Tracee& tracee_;
  BinaryStore binaries_{64};
  ProcessTracker tracker_{binaries_,
                          {[](auto&) {}, [](uint32_t) { return true; },
                           [](const Process&) {}, [](uint32_t) {}}};
  std::unique_ptr<cairn_rule_cache> cache_ =
      std::make_unique<cairn_rule_cache>();
  RuleLibrary rules_{binaries_, *cache_};
  Process* process_;
};

struct SteppedBuild {
  const char* compiler;
  bool hides_tables;  // And its symbols.

  // Without them a walk may stop, but never be wrong. musl has none.
  bool has_all_tables() const {
    return !hides_tables && !absl::StartsWith(compiler, "musl");
  }
};

std::vector<SteppedBuild> SteppedBuilds() {
  std::vector<SteppedBuild> builds;
  for (const char* compiler :
       {"gcc -O0", "gcc -O2", "gcc -O2 -fno-omit-frame-pointer",
        "gcc -O2 -fstack-clash-protection -fcf-protection -Wl,-z,ibtplt",
        "gcc -Os -static", "gcc -O2 -g -fno-asynchronous-unwind-tables",
        "clang-19 -O0", "clang-19 -O2 -fuse-ld=lld",
        "clang-19 -O2 -fno-omit-frame-pointer -no-pie",
        "clang-19 -O2 -fuse-ld=lld -static-pie", "musl-gcc -O2",
        "musl-gcc -Os -static"}) {
    builds.push_back({compiler, false});
    builds.push_back({compiler, true});
  }
  return builds;
}

class SingleStep : public testing::TestWithParam<SteppedBuild> {};

TEST_P(SingleStep, EveryInstructionHasItsTrueCallers) {
  const TempDir dir;
  const Outcome built = Shell(absl::StrCat(
      GetParam().compiler, " -fno-builtin -I", SourcePath(""), " -o ",
      dir / "stepped", " ", SourcePath("tests/workloads/unwind/stepped.c")));
  ASSERT_EQ(built.status, 0) << built;
  if (GetParam().hides_tables) {
    ASSERT_EQ(Execute({"strip", "-R", ".eh_frame", "-R", ".eh_frame_hdr",
                       dir / "stepped"})
                  .status,
              0);
  }
  const std::unique_ptr<Tracee> started = Tracee::Start(dir / "stepped");
  ASSERT_NE(started, nullptr);
  Tracee& tracee = *started;
  TraceeWalker walker(tracee);
  std::vector<uint64_t> truth = walker.Callers().value();
  const size_t frames_above_main = truth.size();

  constexpr uint16_t kTrap = 0x03cd;
  int steps = 0;
  int signals = 0;
  std::vector<std::string> uncertain;
  for (; static_cast<uint16_t>(tracee.Word(tracee.registers().rip)) != kTrap;
       ++steps) {
    const user_regs_struct before = tracee.registers();
    const int stop = tracee.Resume(PTRACE_SINGLESTEP, 0);
    ASSERT_NE(stop, 0);
    const user_regs_struct& now = tracee.registers();
    if (stop == SIGUSR1) {
      ++signals;
      truth.push_back(now.rip);
      tracee.Resume(PTRACE_SINGLESTEP, SIGUSR1);
      truth.push_back(tracee.Word(now.rsp));
    } else if (now.rsp == before.rsp - 8 &&
               tracee.Word(now.rsp) - before.rip < 16 &&
               tracee.Word(now.rsp) != now.rip) {
      truth.push_back(tracee.Word(now.rsp));
    } else if (now.rip == truth.back() && now.rsp != before.rsp) {
      truth.pop_back();
    }
    const std::optional<std::vector<uint64_t>> callers = walker.Callers();
    if (callers || GetParam().has_all_tables()) {
      ASSERT_EQ(callers, truth) << walker.Place();
    } else {
      uncertain.push_back(walker.Place());
    }
  }
  EXPECT_GT(steps, 2000);
  EXPECT_LT(uncertain.size(), steps / 100) << testing::PrintToString(uncertain);
  EXPECT_EQ(signals, 2);
  EXPECT_EQ(truth.size(), frames_above_main);
}

INSTANTIATE_TEST_SUITE_P(Builds, SingleStep,
                         testing::ValuesIn(SteppedBuilds()));

}  // namespace
}  // namespace cairn::test
