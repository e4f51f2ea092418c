#ifndef CAIRN_USERSPACE_PROFILE_MERGE_MERGE_INFO_H_
#define CAIRN_USERSPACE_PROFILE_MERGE_MERGE_INFO_H_

#include <optional>

#include "absl/status/status.h"
#include "userspace/profile/profile.h"

namespace cairn {

// False if their CPU samples are known to be of different events, or if one has
// only time and the other only counts.
bool SampleAlike(const Profile& a, const Profile& b);

// Merges the ProfileInfo of several profiles, in any order. Durations, losses
// and counters add up, the earliest start wins, and only the labels and
// properties that all have in common stay. It also remembers whether any
// profile so far had CPU samples of a known event, since only then can another
// event conflict.
class InfoMerger {
 public:
  // Fails, and changes nothing, if the profile samples another event, or if
  // CPU time without counts would meet counts without time.
  absl::Status Add(const Profile& profile);
  ProfileInfo info() const { return sum_.value_or(ProfileInfo()); }

 private:
  std::optional<ProfileInfo> sum_;
  bool event_matters_ = false;
  bool lacks_counts_ = false;
  bool lacks_weights_ = false;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_MERGE_MERGE_INFO_H_
