#ifndef CAIRN_USERSPACE_UNWIND_ENTRY_FRAMES_H_
#define CAIRN_USERSPACE_UNWIND_ENTRY_FRAMES_H_

#include <cstdint>
#include <cstdlib>
#include <memory>

#include "userspace/process/process_tracker.h"
#include "userspace/unwind/teach/rule_library.h"

namespace cairn {

// A chain of frame records ends in a null pointer at an entry frame, but also
// at code that uses the register for something else. This tells the two apart
// when BPF walks without rules. Not thread-safe.
class EntryFrames {
 public:
  EntryFrames(ProcessTracker& processes, BinaryStore& binaries);

  // `frame` is from thread `tid` of `process`.
  bool Contains(Process& process, uint32_t tid, NativeFrame frame);

  void Sweep() { rules_.Sweep(); }

 private:
  ProcessTracker& processes_;
  // From calloc, so that the megabytes that stay unused are never resident.
  std::unique_ptr<cairn_rule_cache, decltype(&free)> cache_;
  RuleLibrary rules_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_ENTRY_FRAMES_H_
