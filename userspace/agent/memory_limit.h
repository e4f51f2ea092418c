#ifndef CAIRN_USERSPACE_AGENT_MEMORY_LIMIT_H_
#define CAIRN_USERSPACE_AGENT_MEMORY_LIMIT_H_

#include <algorithm>
#include <cstdint>

namespace cairn {

// How the agent shares out its --max-memory. Sampling takes what it needs, and
// naming gets the rest. The defaults are for an agent without that flag, whose
// names must not suffer from a large ring buffer or from very many processes.
struct MemoryLimit {
  // When the process has `others` resident bytes that are not naming's.
  uint64_t ForNaming(uint64_t others) const {
    // The spare part is for the names in a profile, for writing and sending it,
    // and for what sampling adds meanwhile.
    const uint64_t usable = resident_bytes - resident_bytes / 6;
    return std::max(usable - std::min(usable, others), least_for_naming);
  }

  // Whether the open profile should be closed, even within an interval. It is
  // held in a few copies on its way out.
  bool IsProfileFull(uint64_t samples, uint64_t stacks) const {
    constexpr uint64_t kMostSamples = 1 << 15;
    // With its share of the frames and their names.
    constexpr uint64_t kStackBytes = 64;
    return samples >= kMostSamples ||
           stacks * kStackBytes > resident_bytes / 32;
  }

  uint64_t resident_bytes = 128 << 20;
  uint64_t least_for_naming = 32 << 20;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_MEMORY_LIMIT_H_
