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

// "run it with sudo" or the like for a user, and what a container or a unit
// must add for root. `names` are such as "BPF".
std::string HowToGetCapabilities(const std::vector<std::string>& names);

// For the kernel's refusal of a BPF program or a perf event: the first blocking
// finding, which says more than the kernel's error does, or else `failure`.
absl::Status ExplainFailure(const absl::Status& failure);

// Fails if /proc shows another PID namespace, whose processes we would take for
// ours.
absl::Status CheckProcIsOurs();

inline constexpr char kPidNamespaceAdvice[] =
    "only processes in this PID namespace can be seen; for those of the host "
    "and other containers, start this one with --pid=host (in Kubernetes, "
    "hostPID: true)";

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_READINESS_H_
