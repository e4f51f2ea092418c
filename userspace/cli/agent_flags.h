#ifndef CAIRN_USERSPACE_CLI_AGENT_FLAGS_H_
#define CAIRN_USERSPACE_CLI_AGENT_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/agent/agent.h"
#include "userspace/cli/capture_flags.h"
#include "userspace/cli/command.h"

namespace cairn {

// What a command line or a config file can tell the agent.
class AgentFlags {
 public:
  void Declare(Flags& flags);

  // Takes from the file what the command line left open.
  absl::Status AddConfig(const std::string& path);

  absl::StatusOr<AgentOptions> ToOptions() const;

 private:
  absl::Status SetOutputs(AgentOptions& options) const;
  absl::Status AddServer(const PushProtocol& protocol, const std::string& url,
                         AgentOptions& options) const;

  CaptureFlags capture_;
  std::optional<int64_t> frequency_;
  std::optional<double> interval_;
  std::optional<std::string> dir_;
  std::optional<std::string> keep_;
  std::vector<std::string> labels_;
  std::optional<std::string> pod_logs_;
  std::optional<std::string> url_;
  std::optional<std::string> otlp_url_;
  PushTarget push_;
  std::optional<std::string> listen_;
  std::vector<std::string> debug_dirs_;
  bool no_symbolize_ = false;
  std::optional<std::string> max_memory_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CLI_AGENT_FLAGS_H_
