#ifndef CAIRN_USERSPACE_AGENT_PUSH_PROTOCOL_H_
#define CAIRN_USERSPACE_AGENT_PUSH_PROTOCOL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/agent/push/push_client.h"
#include "userspace/agent/push/split_profile.h"
#include "userspace/agent/store/destination.h"

namespace cairn {

// What an answer means for the request that it is to.
struct Verdict {
  enum Kind {
    kAccepted,
    kPartlyRejected,  // It does not say which part. None may be sent again.
    kRejected,        // For good.
    kTooLarge,        // Its halves may pass.
    kSeriesRefused,   // For now, and other series may pass meanwhile.
    kServerFailed,    // For now, and so would any other request.
  };

  Kind kind;
  std::string why;  // Safe to log. Beside kAccepted it is the server's warning.
};

// All that differs between the kinds of server. A request holds one part.
struct PushProtocol {
  const Destination& destination;
  const char* noun;    // For the log: "a push".
  const char* plural;  // "pushes".
  const char* verb;    // "pushing".
  const char* path;
  const char* example_url;
  std::vector<std::string> headers;
  std::optional<int64_t> oldest_ns;  // The age past which nothing is taken.
  absl::StatusOr<std::string> (*encode)(const SplitProfile& split,
                                        const PushPart& part);
  Verdict (*judge)(const PushReply& reply);
};

const PushProtocol& PyroscopeProtocol();
const PushProtocol& OtlpProtocol();

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_PUSH_PROTOCOL_H_
