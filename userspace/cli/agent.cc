#include "userspace/agent/agent.h"

#include <utility>

#include "userspace/base/status_macros.h"
#include "userspace/cli/agent_flags.h"
#include "userspace/cli/command.h"

namespace cairn {
namespace {

class AgentCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    settings_.Declare(flags);
    flags.Option("--config", "FILE", &config_,
                 "Lines such as 'keep = 2G', for any of these flags; flags "
                 "override it");
    flags.Footer(
        "Examples:\n"
        "  sudo cairn agent --dir /var/lib/cairn --keep 2G\n"
        "  sudo cairn report --since 03:10 --until 03:11 /var/lib/cairn\n"
        "  sudo cairn agent --push http://pyroscope:4040 --label env=prod\n"
        "  sudo cairn agent --otlp http://collector:4318\n"
        "  sudo cairn agent --listen :7071");
  }

  absl::StatusOr<int> Run() override {
    if (config_) RETURN_IF_ERROR(settings_.AddConfig(*config_));
    ASSIGN_OR_RETURN(AgentOptions options, settings_.ToOptions());
    RETURN_IF_ERROR(RunAgent(std::move(options)));
    return 0;
  }

 private:
  AgentFlags settings_;
  std::optional<std::string> config_;
};

[[maybe_unused]] const bool kAgentIsRegistered = RegisterCommand<AgentCommand>(
    90, "agent",
    "Profile without end: keep, push or serve a profile per interval");

}  // namespace
}  // namespace cairn
