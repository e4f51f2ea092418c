#ifndef CAIRN_USERSPACE_AGENT_PUSH_CONNECTIONS_H_
#define CAIRN_USERSPACE_AGENT_PUSH_CONNECTIONS_H_

#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "userspace/agent/push/push_client.h"

namespace cairn {

// The connections to one server. One is enough for a server that answers
// quickly. Pyroscope 2 answers only once it has written to object storage,
// about half a second later, and then a host's series must go side by side.
// For one thread at a time.
class Connections {
 public:
  using Connect = std::function<absl::StatusOr<PushClient>()>;

  // Without `connect` there is never more than the first.
  explicit Connections(PushClient first, Connect connect = nullptr)
      : connect_(std::move(connect)), clients_({std::move(first)}) {}

  size_t size() const { return clients_.size(); }
  // Doubles their number, up to a limit.
  void Grow();
  void ShrinkToOne() { clients_.resize(1); }

  // Sends up to size() requests at once, and waits for all of the answers.
  std::vector<PushReply> Send(absl::Span<const std::string> bodies,
                              const std::function<bool()>& is_cancelled);

 private:
  Connect connect_;
  std::vector<PushClient> clients_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_PUSH_CONNECTIONS_H_
