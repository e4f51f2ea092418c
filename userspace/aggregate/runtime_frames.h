#ifndef CAIRN_USERSPACE_AGGREGATE_RUNTIME_FRAMES_H_
#define CAIRN_USERSPACE_AGGREGATE_RUNTIME_FRAMES_H_

#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "userspace/events/frames.h"
#include "userspace/profile/profile.h"

namespace cairn {

// Puts a runtime's frames in one profile's tables. It remembers each line of
// each function, so that their names are hashed once. Not thread-safe.
class RuntimeFrameTable {
 public:
  FrameId Intern(const RuntimeFrame& frame, Profile& profile);

 private:
  absl::flat_hash_map<std::pair<uint64_t, uint32_t>, FrameId>
      by_function_and_line_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGGREGATE_RUNTIME_FRAMES_H_
