#include "userspace/recorder/descriptors.h"

#include <sys/resource.h>

#include <algorithm>
#include <cstdint>

#include "userspace/base/proc_status.h"

namespace cairn {

void RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

size_t DescriptorsForBinaries() {
  constexpr int64_t kForOtherUses = 16;
  constexpr int64_t kMost = 4096;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const int64_t in_use = NumberedEntries("/proc/self/fd").size();
  const int64_t allowed = std::min<rlim_t>(limit.rlim_cur, INT32_MAX);
  return std::clamp<int64_t>(allowed - in_use - kForOtherUses, 0, kMost);
}

}  // namespace cairn
