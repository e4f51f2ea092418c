#ifndef CAIRN_USERSPACE_AGENT_AGENT_H_
#define CAIRN_USERSPACE_AGENT_AGENT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "userspace/agent/container_files.h"
#include "userspace/agent/http/listener.h"
#include "userspace/agent/labels.h"
#include "userspace/agent/memory_limit.h"
#include "userspace/agent/push/protocol.h"
#include "userspace/agent/push/push_target.h"
#include "userspace/agent/store/profile_store.h"
#include "userspace/recorder/session.h"

namespace cairn {

struct PushServer {
  const PushProtocol& protocol;
  PushTarget target;
};

struct AgentOptions {
  SessionOptions session;  // With its sampling.
  int64_t interval_ns = 0;
  LabelSet labels;
  ContainerFolders container_folders;
  std::vector<std::string> debug_dirs;
  bool postpone_names = false;
  MemoryLimit memory;
  std::optional<StoreOptions> store;
  std::vector<PushServer> servers;  // These need the store.
  std::optional<ListenAddress> listen;
  WarningSink say;  // Called on several threads.
};

// Samples on this thread until a signal or the targets' end, and then flushes.
absl::Status RunAgent(AgentOptions options);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_AGENT_H_
