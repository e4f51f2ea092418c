#ifndef CAIRN_USERSPACE_AGENT_PUSH_REQUESTS_H_
#define CAIRN_USERSPACE_AGENT_PUSH_REQUESTS_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/profile/profile.h"

namespace cairn {

// What Pyroscope takes by default.
struct PushLimits {
  size_t samples = 16'000;
  size_t depth = 1000;
  size_t text_bytes = 65'535;
  // Uncompressed. A profile may have 4 MiB, but the rate limiter never lets a
  // request of over 2 MiB through, and shares that burst with other hosts.
  size_t usual_request_bytes = 1 << 20;
  size_t most_request_bytes = 2 << 20;
};

struct PushRequests {
  std::vector<std::string> bodies;  // Each a push.v1.PushRequest.
  size_t too_large = 0;             // Single stacks that no request can hold.
};

// One series for each set of labels. The same profile always gives the same
// requests, so that pushing can go on where it stopped.
absl::StatusOr<PushRequests> EncodePushRequests(Profile profile,
                                                const PushLimits& limits = {});

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_PUSH_REQUESTS_H_
