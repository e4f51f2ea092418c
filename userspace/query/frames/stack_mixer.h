#ifndef CAIRN_USERSPACE_QUERY_FRAMES_STACK_MIXER_H_
#define CAIRN_USERSPACE_QUERY_FRAMES_STACK_MIXER_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/profile/profile.h"

namespace cairn {

class Runtime;

// A frame that a view shows, perhaps without some of the functions in it.
struct ShownFrame {
  FrameId id;
  // The lines that are left, or null for all of them.
  const SourceLines* lines = nullptr;
};

struct ShownStack {
  std::vector<ShownFrame> frames;  // Root first.
  StopReason stop_reason = CAIRN_STOP_UNKNOWN;

  // If the root only says that language frames were cut off, makes that the
  // stop reason, so that a view has one marker there and not two.
  void MoveCutToStopReason(const Profile& profile);
};

// Decides what the mixed view shows of a stack. A recorded stack has all of an
// interpreter's native frames, and each run of language frames directly below
// its "runner", the native frame that was running it. The mixed view leaves out
// the runners and the interpreter's dispatch: the functions that only pass
// control from a caller to a callee.
//
// A module counts as an interpreter once a stack has a runner in it. The mixer
// remembers those modules, and which lines of their frames are dispatch, so it
// serves one profile. That profile may grow between calls.
class StackMixer {
 public:
  // With `inlined_count_as_holder`, code that was inlined into a dispatch
  // function is dispatch too.
  explicit StackMixer(bool inlined_count_as_holder = false)
      : inlined_count_as_holder_(inlined_count_as_holder) {}

  // Finds the interpreters in the stacks that are new since the last call.
  void Learn(const Profile& profile);

  // A stack without language frames is shown whole. The result points into
  // the mixer.
  ShownStack Mix(const Profile& profile, const Sample& sample);

 private:
  // Of a named frame in an interpreter. Null if none of them is dispatch.
  const SourceLines* LinesLeft(const Profile& profile, FrameId id,
                               const Runtime& runtime);

  bool inlined_count_as_holder_;
  uint32_t learned_stacks_ = 1;
  // The runtime is null if this release does not know it.
  absl::flat_hash_map<ModuleId, const Runtime*> interpreters_;
  absl::flat_hash_map<FrameId, std::unique_ptr<SourceLines>> lines_left_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_FRAMES_STACK_MIXER_H_
