#ifndef CAIRN_USERSPACE_CAPTURE_MERGED_RINGS_H_
#define CAIRN_USERSPACE_CAPTURE_MERGED_RINGS_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "userspace/capture/sample_ring.h"

namespace cairn {

// Reads one or more ring buffers as one, in the order of their records' times.
//
// The order matters, since a sample is read with the mappings of its moment,
// and may rely on a record that another CPU sent earlier: a function's
// definition, or the stack of a wait. For one thread at a time.
class MergedRings {
 public:
  void Add(SampleRing ring) { rings_.push_back(std::move(ring)); }

  // Visits the records up to `now_ns`, which was read before the call. False if
  // it had to stop at one that was still being written.
  bool Drain(int64_t now_ns, absl::FunctionRef<void(absl::string_view)> visit);

 private:
  std::vector<SampleRing> rings_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_MERGED_RINGS_H_
