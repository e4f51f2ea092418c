#ifndef CAIRN_USERSPACE_CAPTURE_WAIT_WATCHER_H_
#define CAIRN_USERSPACE_CAPTURE_WAIT_WATCHER_H_

#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "cairn/settings.h"
#include "cairn/wait.h"

struct cairn_bpf;

namespace cairn {

// Runs the BPF programs that time threads off the CPU. Most of them run at each
// context switch. A thread that sleeps on and on causes none, so this class
// also scans all threads about once a second, on the caller's thread.
class WaitWatcher {
 public:
  // Empties the ring. A scan calls it as it goes.
  using Drain = absl::FunctionRef<void()>;

  // Before the object is loaded.
  static void Configure(cairn_bpf& object, const cairn_settings& settings,
                        bool wanted);
  // Waits shorter than the threshold are thinned.
  static absl::StatusOr<WaitWatcher> Attach(
      cairn_bpf& object, uint64_t threshold_ns,
      const std::optional<cairn_waker_landmarks>& wakers);

  // Finds the threads that are asleep already, and reports the long waits that
  // are still going on. One scan must precede Start.
  absl::Status Scan(Drain drain);
  absl::Status ScanIfDue(Drain drain);

  void Start(int64_t start_ns);
  // Reports every wait up to `stop_ns`, and none after.
  absl::Status Stop(int64_t stop_ns, Drain drain);

 private:
  explicit WaitWatcher(cairn_bpf& object) : object_(&object) {}

  cairn_bpf* object_;  // Owns the links.
  int64_t next_scan_ns_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_WAIT_WATCHER_H_
