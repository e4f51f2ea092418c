#ifndef CAIRN_USERSPACE_CAPTURE_CALLS_TARGET_PROBES_H_
#define CAIRN_USERSPACE_CAPTURE_CALLS_TARGET_PROBES_H_

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "userspace/base/errors.h"
#include "userspace/base/unique_fd.h"
#include "userspace/capture/calls/uprobe_events.h"
#include "userspace/capture/calls/uprobes.h"

namespace cairn {

// Uprobes whose breakpoints are only in chosen processes and their descendants.
// No other process traps, even if it runs the same file.
//
// The kernel hands the probes on at each fork, so a child has them from its
// first instruction. To *cover* a process is to open perf events on it. A child
// that lasts is covered too, since what it has inherited goes when its
// ancestor's events are closed. However cairn ends, the kernel takes all
// breakpoints out.
//
// To open or close such an event takes a lock that the kernel may hold until
// every running uprobe has ended, and one may be waiting for our caller. So a
// thread of this class does that. All calls come from one other thread.
class TargetProbes {
 public:
  static absl::StatusOr<std::unique_ptr<TargetProbes>> Open(WarningSink warn);

  // Puts each site's value in `site_map`; see cairn/probe_site.h.
  absl::Status Add(const bpf_program* program, int site_map, int file,
                   absl::Span<const ProbeSite> sites);
  // The program runs when the functions at these offsets return. Until then the
  // stack has a false return address, which no exception can pass.
  absl::Status AddAtReturns(const bpf_program* program, int file,
                            absl::Span<const uint64_t> offsets);

  bool Covers(uint32_t pid);
  // Soon, and before any later Add.
  void Cover(uint32_t pid) { Queue(pid, Reason::kNow); }
  // For processes that have inherited the probes.
  void NoteFork(uint32_t pid) {
    Queue(pid, MaySwapUprobeEvents() ? Reason::kNow : Reason::kIfItLasts);
  }
  void NoteExec(uint32_t pid) { Queue(pid, Reason::kIfSetUserId); }

 private:
  enum class Reason { kNow, kIfItLasts, kIfSetUserId };
  struct Attachment {
    UprobeEvents::Event event;
    UniqueFd link;
  };
  struct Covered {
    std::vector<UniqueFd> events;
    int sweeps_since_end = 0;
  };

  TargetProbes(std::unique_ptr<UprobeEvents> events, WarningSink warn);
  absl::Status Attach(const bpf_program* program, int file,
                      absl::Span<const uint64_t> offsets, uint64_t cookie);

  void Work(const std::stop_token& stop);
  void Queue(uint32_t pid, Reason reason);
  // These need `events_mutex_`.
  void CoverNow(uint32_t pid);
  void CoverQueued();
  void CoverYoung();
  void Sweep();

  WarningSink warn_;
  std::mutex events_mutex_;  // Guards the next four.
  std::unique_ptr<UprobeEvents> events_;
  std::vector<Attachment> attachments_;
  absl::flat_hash_map<uint32_t, Covered> processes_;
  std::vector<uint32_t> young_;  // Not covered yet.
  std::mutex queue_mutex_;  // Guards the next two, and is never held for long.
  std::vector<std::pair<uint32_t, Reason>> queued_;
  absl::flat_hash_set<uint32_t> pids_;  // Queued or covered.
  std::condition_variable_any has_queued_;
  std::jthread worker_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_CALLS_TARGET_PROBES_H_
