#ifndef CAIRN_USERSPACE_RUNTIMES_INTERLEAVE_H_
#define CAIRN_USERSPACE_RUNTIMES_INTERLEAVE_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "userspace/events/frames.h"
#include "userspace/events/runtime_events.h"
#include "userspace/runtimes/runtime_builds.h"

namespace cairn {

struct NativeStack {
  absl::Span<const NativeFrame> frames;  // Leaf first.
  bool is_complete = false;
  bool is_truncated = false;  // By --max-depth.
  const AddressSpace* memory = nullptr;
};

// Finds the native frame that was running each of a runtime's frames.
//
// A group of frames with an anchor belongs to the native frame whose part of
// the stack holds that address. One without belongs to the next native frame in
// the interpreter's loop. One object serves one process. Not thread-safe.
class Interleaver {
 public:
  // For each of the runtime's frames, an index in `native`, or its size for one
  // that the native walk did not reach. A leaf whose native call has not begun
  // is left out. Empty if the two stacks disagree. The result holds until the
  // next call.
  absl::Span<const uint32_t> Place(const RuntimeStack& stack,
                                   NativeStack native,
                                   absl::Span<const LoadedRuntime> code);

 private:
  // Returns how many groups at the leaf have no loop: 0 or 1.
  size_t FindLoops(const RuntimeStack& stack, NativeStack native,
                   absl::Span<const LoadedRuntime> code);
  void DropReentries(size_t groups);
  void PlaceBuiltIns(absl::Span<const cairn_runtime_frame> frames,
                     NativeStack native, absl::Span<const LoadedRuntime> code);

  uint32_t loop_frame_size_ = 0;  // Once it has been seen.
  std::vector<uint32_t> loops_;   // The native frames in the loop.
  std::vector<uint32_t> places_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RUNTIMES_INTERLEAVE_H_
