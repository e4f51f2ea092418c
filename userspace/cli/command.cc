#include "userspace/cli/command.h"

#include <cstdio>

#include "userspace/base/text.h"

namespace cairn {

std::vector<CommandEntry>& RegisteredCommands() {
  static auto* const commands = new std::vector<CommandEntry>;
  return *commands;
}

void PrintError(const std::string& message) { PrintNote("cairn: " + message); }

void PrintWarning(const std::string& message) {
  PrintNote("cairn: warning: " + message);
}

void PrintNote(const std::string& message) {
  fprintf(stderr, "%s\n", ToPrintable(message).c_str());
}

}  // namespace cairn
