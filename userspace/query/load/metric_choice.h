#ifndef CAIRN_USERSPACE_QUERY_LOAD_METRIC_CHOICE_H_
#define CAIRN_USERSPACE_QUERY_LOAD_METRIC_CHOICE_H_

#include <string>

#include "absl/status/statusor.h"
#include "userspace/base/errors.h"
#include "userspace/profile/profile.h"

namespace cairn {

// What `--metric name` means for `profile`: one of cairn's metrics, or a sample
// type. For the latter, the profile is left with that type's values alone.
absl::StatusOr<Metric> ChooseMetric(const std::string& name, Profile& profile,
                                    const WarningSink& warn);

// Refuses a metric that the recording was not made for. One that merely came
// out empty, such as the CPU time of a sleeper, is no error.
absl::Status CheckMetric(const Profile& profile, Metric metric,
                         const WarningSink& warn);

// Says which imported sample types a view of `shown` leaves out, if any.
void NoteOtherTypes(const Profile& profile, Metric shown,
                    const Messages& messages);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_LOAD_METRIC_CHOICE_H_
