#ifndef CAIRN_USERSPACE_HEAP_PAUSED_THREAD_H_
#define CAIRN_USERSPACE_HEAP_PAUSED_THREAD_H_

#include <cstdint>

namespace cairn {

// Keeps a thread of another process from running any more of its own code, for
// as long as this exists. It uses ptrace, which neither the thread nor its
// parent notices, and which ends with cairn.
class PausedThread {
 public:
  // The exit status of our own child is left for whoever launched it.
  PausedThread(uint32_t tid, bool is_our_child);
  PausedThread(const PausedThread&) = delete;
  PausedThread& operator=(const PausedThread&) = delete;
  ~PausedThread();

  // It is not if it has a debugger.
  bool is_paused() const { return is_paused_; }

 private:
  uint32_t tid_;
  bool is_our_child_;
  bool is_paused_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_HEAP_PAUSED_THREAD_H_
