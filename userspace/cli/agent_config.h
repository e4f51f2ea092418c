#ifndef CAIRN_USERSPACE_CLI_AGENT_CONFIG_H_
#define CAIRN_USERSPACE_CLI_AGENT_CONFIG_H_

#include <functional>
#include <map>
#include <string>

#include "absl/status/status.h"
#include "userspace/cli/command.h"

namespace cairn {

// Sets flags from a file of "name = value" lines, in place of a command line.
class ConfigFile : public Flags {
 public:
  void Option(const std::string& names, const std::string& value_name,
              FlagTarget target, const std::string& help) override;
  void Argument(const std::string& /*name*/, FlagTarget /*target*/,
                const std::string& /*help*/) override {}
  void CommandToLaunch(std::vector<std::string>* /*target*/) override {}
  void Footer(const std::string& /*text*/) override {}

  // `check` runs after each line, so that its error can name the line.
  absl::Status Read(const std::string& path,
                    const std::function<absl::Status()>& check);

  // Gives each flag that has no value yet the one it has in `other`, which has
  // the same flags.
  void FillFrom(const ConfigFile& other);

 private:
  absl::Status Set(absl::string_view line);

  std::map<std::string, FlagTarget> targets_;  // By long name.
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CLI_AGENT_CONFIG_H_
