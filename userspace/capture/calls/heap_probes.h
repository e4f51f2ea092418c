#ifndef CAIRN_USERSPACE_CAPTURE_CALLS_HEAP_PROBES_H_
#define CAIRN_USERSPACE_CAPTURE_CALLS_HEAP_PROBES_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "cairn/heap.h"
#include "userspace/capture/calls/target_probes.h"
#include "userspace/capture/sample_ring.h"
#include "userspace/events/sample_source.h"

struct cairn_bpf;

namespace cairn {

// Where one file is to be probed. A site's value is a cairn_heap_site.
struct HeapSites {
  bool Has(cairn_heap_site site) const {
    return std::ranges::count(entries, site, &ProbeSite::value) > 0;
  }

  std::vector<ProbeSite> entries;
  std::vector<ProbeSite> exits;
  std::vector<uint64_t> returning;  // The entries that get a return probe.
};

// The kernel's side of `record --alloc`: the BPF program that samples
// allocations, and its table of blocks. It has no probes until it is given
// some, and they work only between Start and Stop.
class HeapProbes : public BlockTable {
 public:
  // Before `object` is loaded.
  static void Configure(cairn_bpf& object, bool wanted);
  // `target` must be there for each call of Add.
  static absl::StatusOr<std::unique_ptr<HeapProbes>> Open(cairn_bpf& object,
                                                          TargetProbes& target);

  absl::Status Add(int file, const HeapSites& sites);

  // It turns readable when a thread begins to wait; see bpf/heap_hold.h.
  int holds_fd() const;
  // Those that are new. Each is to be released.
  std::vector<cairn_hold> TakeHolds();
  // Whether one has run out since the last release, and its thread gone on.
  bool has_hold_expired() const;
  void Release(absl::Span<const cairn_hold> holds);

  void Start(uint64_t interval);
  // The table of blocks stays as it is from here on.
  void Stop();

  absl::StatusOr<absl::flat_hash_map<uint64_t, cairn_block>> ReadBlocks()
      override;
  void RemoveBlock(const cairn_block& block) override;

 private:
  HeapProbes(cairn_bpf& object, TargetProbes& target, SampleRing holds)
      : object_(object), target_(target), holds_(std::move(holds)) {}

  cairn_bpf& object_;
  TargetProbes& target_;
  SampleRing holds_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_CALLS_HEAP_PROBES_H_
