#ifndef CAIRN_USERSPACE_CAPTURE_CALLS_TARGET_PROBES_H_
#define CAIRN_USERSPACE_CAPTURE_CALLS_TARGET_PROBES_H_

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "userspace/base/unique_fd.h"
#include "userspace/capture/calls/uprobe_events.h"
#include "userspace/capture/calls/uprobes.h"

namespace cairn {

// Uprobes whose breakpoints are only in chosen processes and their descendants.
// No other process traps, even if it runs the same file.
//
// The kernel hands the probes on at each fork, so a child has them from its
// first instruction. Still, each new process is to be covered once it is known:
// a set-user-ID program loses what it inherited, and probes that are added
// later go only to covered processes. However cairn ends, the kernel takes all
// breakpoints out. Not thread-safe.
class TargetProbes {
 public:
  static absl::StatusOr<std::unique_ptr<TargetProbes>> Open();

  // Puts each site's value in `site_map`; see cairn/probe_site.h.
  absl::Status Add(const bpf_program* program, int site_map, int file,
                   absl::Span<const ProbeSite> sites);
  // The program runs when the functions at these offsets return. Until then the
  // stack has a false return address, which no exception can pass.
  absl::Status AddAtReturns(const bpf_program* program, int file,
                            absl::Span<const uint64_t> offsets);

  bool Covers(uint32_t pid) const { return processes_.contains(pid); }
  // Also for a new owner of a PID. It is no error if the process is gone.
  absl::Status Cover(uint32_t pid);
  // Lets go of processes that have ended. Call it now and then.
  void Sweep();

 private:
  struct Attachment {
    UprobeEvents::Event event;
    UniqueFd link;
  };
  struct Covered {
    std::vector<UniqueFd> events;
    bool has_ended = false;
  };

  explicit TargetProbes(std::unique_ptr<UprobeEvents> events)
      : events_(std::move(events)) {}
  absl::Status Attach(const bpf_program* program, int file,
                      absl::Span<const uint64_t> offsets, uint64_t cookie);

  std::unique_ptr<UprobeEvents> events_;
  std::vector<Attachment> attachments_;
  absl::flat_hash_map<uint32_t, Covered> processes_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_CALLS_TARGET_PROBES_H_
