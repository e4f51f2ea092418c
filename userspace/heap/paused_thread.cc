#include "userspace/heap/paused_thread.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace cairn {

PausedThread::PausedThread(uint32_t tid, bool is_our_child)
    : tid_(tid),
      is_our_child_(is_our_child),
      is_paused_(ptrace(PTRACE_SEIZE, tid, 0, 0) == 0) {
  if (is_paused_) ptrace(PTRACE_INTERRUPT, tid_, 0, 0);
}

// Only a thread that has stopped can be let go.
PausedThread::~PausedThread() {
  constexpr int kOptions = WSTOPPED | WNOHANG | __WALL;
  // The second test fails once the thread is no longer ours.
  while (is_paused_ && ptrace(PTRACE_INTERRUPT, tid_, 0, 0) == 0) {
    siginfo_t change{};
    if (waitid(P_PID, tid_, &change, kOptions | WEXITED | WNOWAIT) != 0) return;
    if (change.si_code == CLD_TRAPPED) {
      // It may have stopped to take a signal, which it is still to get.
      const bool has_signal = change.si_status >> 8 == 0;
      if (ptrace(PTRACE_DETACH, tid_, 0, has_signal ? change.si_status : 0) ==
          0)
        return;
    } else if (change.si_pid != 0) {
      // Its parent hears of its end only after we have.
      if (!is_our_child_) waitid(P_PID, tid_, &change, kOptions | WEXITED);
      return;
    }
    usleep(200);
  }
}

}  // namespace cairn
