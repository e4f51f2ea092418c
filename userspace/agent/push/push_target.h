#ifndef CAIRN_USERSPACE_AGENT_PUSH_PUSH_TARGET_H_
#define CAIRN_USERSPACE_AGENT_PUSH_PUSH_TARGET_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace cairn {

// Where to push, and where the credentials are. It holds no secret itself.
struct PushTarget {
  std::string url;  // From ParsePushUrl.
  std::optional<std::string> token_file;
  std::optional<std::string> tenant_file;
  std::optional<std::string> user;
  std::optional<std::string> ca_file;
  std::vector<std::string> headers;
};

struct PushProtocol;

// The protocol's endpoint on the server at `url`.
absl::StatusOr<std::string> ParsePushUrl(const std::string& url,
                                         const PushProtocol& protocol);

bool IsLoopbackUrl(const std::string& url);

struct PushCredentials {
  std::vector<std::string> headers;
  std::vector<std::string> secrets;  // What must not be shown.
  bool has_token = false;
};

// From the target's files, or else the environment. Errors quote no content.
absl::StatusOr<PushCredentials> ReadCredentials(const PushTarget& target);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_PUSH_PUSH_TARGET_H_
