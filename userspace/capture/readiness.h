#ifndef CAIRN_USERSPACE_CAPTURE_READINESS_H_
#define CAIRN_USERSPACE_CAPTURE_READINESS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace cairn {

// One thing that capture needs of the machine.
struct ReadinessCheck {
  enum class Result { kGood, kLimited, kBlocking };

  std::string subject;
  Result result = Result::kGood;
  std::string finding;  // With the cure, unless all is good.
};

std::vector<ReadinessCheck> CheckReadiness();

// The first blocking finding, which says more than the kernel's error does; or
// `failure` itself if there is none.
absl::Status ExplainFailure(const absl::Status& failure);

// Fails if /proc shows another PID namespace, whose processes we would take for
// ours.
absl::Status CheckProcIsOurs();

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_READINESS_H_
