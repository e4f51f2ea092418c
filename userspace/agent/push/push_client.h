#ifndef CAIRN_USERSPACE_AGENT_PUSH_PUSH_CLIENT_H_
#define CAIRN_USERSPACE_AGENT_PUSH_PUSH_CLIENT_H_

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "userspace/agent/push/push_target.h"
#include "userspace/base/errors.h"

namespace cairn {

struct PushReply {
  int status = 0;       // HTTP's, or 0 if there was no answer.
  std::string problem;  // Safe to log.
  int64_t retry_after_ns = 0;
  std::string body;  // Its start, as it came. Not safe to log.
};

// Sends one request, and gives up soon after `is_cancelled` says so.
using PushClient = std::function<PushReply(
    const std::string& body, const std::function<bool()>& is_cancelled)>;

// Over libcurl, for one thread at a time. It reads the credentials again for
// each request, so that they can be rotated.
absl::StatusOr<PushClient> MakePushClient(PushTarget target,
                                          const WarningSink& say);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_PUSH_PUSH_CLIENT_H_
