// Steps programs one instruction at a time, keeps the true call stack from the
// calls and returns that it sees, and checks the walk against it at every step.

#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <csignal>

#include "absl/strings/str_cat.h"
#include "tests/support/expectations.h"
#include "tests/support/paths.h"
#include "tests/support/subprocess.h"
#include "userspace/process/process_tracker.h"
#include "userspace/unwind/native_walker.h"
#include "userspace/unwind/rule_library.h"

namespace cairn::test {
namespace {

class Tracee {
 public:
  // Runs it to its first trap.
  explicit Tracee(const std::string& program) : pid_(fork()) {
    if (pid_ == 0) {
      ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
      execl(program.c_str(), program.c_str(), nullptr);
      _exit(1);
    }
    waitpid(pid_, nullptr, 0);
    Resume(PTRACE_CONT, 0);
  }
  Tracee(const Tracee&) = delete;
  Tracee& operator=(const Tracee&) = delete;
  ~Tracee() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  uint32_t pid() const { return pid_; }
  const user_regs_struct& registers() const { return registers_; }

  // The signal that stopped it next, or 0.
  int Resume(__ptrace_request request, int signal) {
    int status = 0;
    ptrace(request, pid_, nullptr, signal);
    waitpid(pid_, &status, 0);
    ptrace(PTRACE_GETREGS, pid_, nullptr, &registers_);
    return WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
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
  pid_t pid_;
  user_regs_struct registers_{};
};

// Walks a stopped process with the recorder's own rule cache and walker.
class TraceeWalker {
 public:
  explicit TraceeWalker(const Tracee& tracee)
      : tracee_(tracee),
        process_(tracker_.At({.time_ns = 1, .pid = tracee.pid()})) {}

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
                      r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15}};
    const auto read = [&](uint64_t address, uint64_t* word) {
      return tracee_.Read(address, word);
    };
    cairn_rule rule{};
    const auto find_rule = [&](uint64_t address) -> const cairn_rule* {
      const Mapping* mapping = process_->memory.Find(RuntimeAddress(address));
      if (mapping == nullptr) return nullptr;
      rule = rules_.RuleAt(*mapping, RuntimeAddress(address), tracee_.pid());
      return &rule;
    };
    std::vector<uint64_t> frames;
    if (WalkStack(start, {read, read, find_rule}, true, 100, frames) !=
        CAIRN_STOP_COMPLETE) {
      return std::nullopt;
    }
    for (uint64_t& frame : frames) frame &= ~CAIRN_FRAME_EXACT;
    return std::vector(frames.rbegin(), frames.rend() - 1);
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

class SingleStep : public testing::TestWithParam<const char*> {};

TEST_P(SingleStep, EveryInstructionHasItsTrueCallers) {
  const TempDir dir;
  const Outcome built = Shell(absl::StrCat(
      GetParam(), " -fno-builtin -I", SourcePath(""), " -o ", dir / "stepped",
      " ", SourcePath("tests/workloads/unwind/stepped.c")));
  ASSERT_EQ(built.status, 0) << built;
  Tracee tracee(dir / "stepped");
  TraceeWalker walker(tracee);
  std::vector<uint64_t> truth = walker.Callers().value();
  ASSERT_EQ(truth.size(), 3U);  // _start and the C library's two.

  constexpr uint8_t kTrap = 0xcc;
  int steps = 0;
  int signals = 0;
  for (; static_cast<uint8_t>(tracee.Word(tracee.registers().rip)) != kTrap;
       ++steps) {
    const user_regs_struct before = tracee.registers();
    const int stop = tracee.Resume(PTRACE_SINGLESTEP, 0);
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
    ASSERT_EQ(walker.Callers(), truth) << walker.Place();
  }
  EXPECT_GT(steps, 2000);
  EXPECT_EQ(signals, 2);
  EXPECT_EQ(truth.size(), 3U);
}

INSTANTIATE_TEST_SUITE_P(
    Builds, SingleStep,
    testing::Values(
        "gcc -O0", "gcc -O2", "gcc -O2 -fno-omit-frame-pointer",
        "gcc -O2 -fstack-clash-protection -fcf-protection -Wl,-z,ibtplt",
        "gcc -Os -static", "gcc -O2 -g -fno-asynchronous-unwind-tables",
        "clang-19 -O0", "clang-19 -O2 -fuse-ld=lld",
        "clang-19 -O2 -fno-omit-frame-pointer -no-pie",
        "clang-19 -O2 -fuse-ld=lld -static-pie"));

}  // namespace
}  // namespace cairn::test
