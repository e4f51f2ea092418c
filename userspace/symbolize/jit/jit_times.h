#ifndef CAIRN_USERSPACE_SYMBOLIZE_JIT_JIT_TIMES_H_
#define CAIRN_USERSPACE_SYMBOLIZE_JIT_JIT_TIMES_H_

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "userspace/profile/profile.h"
#include "userspace/symbolize/jit/jit_code.h"

namespace cairn {

// The JIT addresses that held more than one function while a profile was taken,
// as when a runtime frees code and reuses its memory. The address alone cannot
// name such a frame. So this keeps the history of each, and SplitByTime then
// names every sample by what was there at its time.
class ReusedJitAddresses {
 public:
  bool empty() const { return histories_.empty(); }
  void Clear() { histories_.clear(); }
  void Add(const Module& module, FileOffset address, JitHistory history);

  // `profile` with each such frame split by what was there at a sample's time.
  // Its tables only grow, so the ids in it keep their meaning.
  Profile SplitByTime(const Profile& profile, int64_t start_monotonic_ns) const;

 private:
  using Key = std::pair<std::string, FileOffset>;

  static Key KeyOf(const Module& module, FileOffset address);

  std::map<Key, JitHistory> histories_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_JIT_JIT_TIMES_H_
