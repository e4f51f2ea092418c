#ifndef CAIRN_USERSPACE_AGENT_HTTP_LISTENER_H_
#define CAIRN_USERSPACE_AGENT_HTTP_LISTENER_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "userspace/base/unique_fd.h"

namespace cairn {

struct ListenAddress {
  std::string host = "127.0.0.1";
  uint16_t port = 0;  // 0 is any that is free.

  std::string ToString() const;
};

// "PORT", ":PORT", "HOST:PORT" or "[IPV6]:PORT".
absl::StatusOr<ListenAddress> ParseListenAddress(absl::string_view text);

struct Listener {
  UniqueFd socket;
  ListenAddress address;  // With the port that it got.
};

absl::StatusOr<Listener> Listen(ListenAddress address);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_HTTP_LISTENER_H_
