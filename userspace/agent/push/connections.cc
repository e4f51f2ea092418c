#include "userspace/agent/push/connections.h"

#include <algorithm>
#include <future>

namespace cairn {
namespace {

constexpr size_t kMostPushConnections = 32;

}  // namespace

void Connections::Grow() {
  const size_t wanted = std::min(2 * size(), kMostPushConnections);
  while (connect_ && size() < wanted) {
    absl::StatusOr<PushClient> client = connect_();
    if (!client.ok()) return;
    clients_.push_back(*std::move(client));
  }
}

std::vector<PushReply> Connections::Send(
    absl::Span<const std::string> bodies,
    const std::function<bool()>& is_cancelled) {
  std::vector<std::future<PushReply>> coming;
  coming.reserve(bodies.size());
  for (size_t i = 0; i < bodies.size(); ++i) {
    // The first goes on this thread, as does any that can get no thread.
    coming.push_back(
        std::async(i == 0 ? std::launch::deferred
                          : std::launch::async | std::launch::deferred,
                   [&, i] { return clients_[i](bodies[i], is_cancelled); }));
  }
  std::vector<PushReply> replies;
  replies.reserve(coming.size());
  for (std::future<PushReply>& reply : coming) replies.push_back(reply.get());
  return replies;
}

}  // namespace cairn
