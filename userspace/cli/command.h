#ifndef CAIRN_USERSPACE_CLI_COMMAND_H_
#define CAIRN_USERSPACE_CLI_COMMAND_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/base/errors.h"

namespace cairn {

// What `record` writes, and reading commands read, unless a file is named.
inline constexpr char kDefaultProfile[] = "profile.cairn";

// Where a flag's value goes. A bool takes no value; a vector repeats.
using FlagTarget =
    std::variant<bool*, std::string*, std::optional<std::string>*,
                 std::optional<int64_t>*, std::optional<double>*,
                 std::vector<std::string>*>;

// Collects a subcommand's flags. It keeps CLI11, which is slow to compile, to
// one file.
class Flags {
 public:
  virtual ~Flags() = default;

  // `names` is like "-F,--freq" and `value_name` like "HZ".
  virtual void Option(const std::string& names, const std::string& value_name,
                      FlagTarget target, const std::string& help) = 0;
  // A positional argument; a vector takes one or more. It is required, unless
  // `target` is an optional or already holds a default.
  virtual void Argument(const std::string& name, FlagTarget target,
                        const std::string& help) = 0;
  // The command line to launch, from "--" or else from its first word on.
  virtual void CommandToLaunch(std::vector<std::string>* target) = 0;
  // Ends the help text, as with examples.
  virtual void Footer(const std::string& text) = 0;
};

class Command {
 public:
  virtual ~Command() = default;

  virtual void Declare(Flags& flags) = 0;
  // The exit status. An error is printed and exits with 1, or 2 for a
  // UsageError.
  virtual absl::StatusOr<int> Run() = 0;
};

struct CommandEntry {
  int place_in_help;
  const char* name;
  const char* summary;
  std::function<std::unique_ptr<Command>()> make;
};

std::vector<CommandEntry>& RegisteredCommands();

// A subcommand's file keeps the result in a constant at namespace scope.
template <typename T>
bool RegisterCommand(int place_in_help, const char* name, const char* summary) {
  RegisteredCommands().push_back(
      {place_in_help, name, summary, [] { return std::make_unique<T>(); }});
  return true;
}

// These print one line on stderr.
void PrintError(const std::string& message);
void PrintWarning(const std::string& message);
void PrintNote(const std::string& message);
inline Messages PrintedMessages() { return {PrintWarning, PrintNote}; }

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CLI_COMMAND_H_
