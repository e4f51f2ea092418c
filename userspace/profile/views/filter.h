#ifndef CAIRN_USERSPACE_PROFILE_VIEWS_FILTER_H_
#define CAIRN_USERSPACE_PROFILE_VIEWS_FILTER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "userspace/profile/metric.h"
#include "userspace/profile/profile.h"

namespace cairn {

// Which part of a profile to keep. The default keeps all of it.
struct Filter {
  std::optional<Metric> metric;
  std::vector<uint32_t> pids;
  std::optional<uint32_t> tid;
  // Names of processes or threads.
  std::vector<std::string> comms;
  // By key, the values that it may have. Every key must match.
  std::map<std::string, std::set<std::string>> labels;
  // RE2 patterns, searched for in frame names. A stack stays if it matches
  // every one in `focus` and none in `ignore`.
  std::vector<std::string> focus;
  std::vector<std::string> ignore;
  // Leaves each frame the function that holds its code, and no other.
  bool drop_inlined = false;
  // Leaves each unnamed frame its own address, not its function's start.
  bool drop_function_starts = false;
};

// Says what is wrong with `pattern`, if anything.
absl::Status CheckPattern(const std::string& pattern);

// Narrows `profile` before any format sees it. Its tables keep their rows,
// even those that no sample uses any more. The patterns have been checked.
void ApplyFilter(const Filter& filter, Profile& profile);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_VIEWS_FILTER_H_
