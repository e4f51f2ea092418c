#ifndef CAIRN_USERSPACE_QUERY_LOAD_SELECTION_H_
#define CAIRN_USERSPACE_QUERY_LOAD_SELECTION_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/profile/views/filter.h"
#include "userspace/query/frames/frame_choice.h"
#include "userspace/query/load/inputs.h"

namespace cairn {

struct SelectionOptions {
  InputOptions inputs;
  Filter filter;
  // What will be shown, as --metric spells it. By default the profile's own.
  std::optional<std::string> metric;
  // Unless `metric` names one, samples of the others stay too.
  bool every_metric = false;
  FrameChoice frames = FrameChoice::kMixed;
  // Waits go on to their wakers, with the names of those threads or without.
  bool wakers = false;
  bool waker_threads = false;
};

struct Selection {
  Profile profile;
  Metric metric;
  Coverage coverage;
};

// Refuses a key that no sample has, and lists those that there are.
absl::Status CheckLabelKey(const Profile& profile, const std::string& key);

// The sum of `files`, filtered. It is an error if they were not recorded for
// the metric, and a warning if no sample is left.
absl::StatusOr<Selection> Select(const std::vector<std::string>& files,
                                 SelectionOptions options);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_LOAD_SELECTION_H_
