#include <string>

#include "userspace/base/status_macros.h"
#include "userspace/cli/command.h"
#include "userspace/cli/view_flags.h"
#include "userspace/query/export/output.h"
#include "userspace/query/load/inputs.h"
#include "userspace/query/tables/info_formats.h"

namespace cairn {
namespace {

class InfoCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Argument("FILE", &file_,
                   "A raw profile, a pprof file, folded or perf script text, a "
                   "folder, or - "
                   "(default: profile.cairn)");
    flags.Option("--json", "", &json_, "Print one JSON object");
    DeclarePeriod(flags, options_);
    flags.Footer("Example:  cairn info --json profile.cairn");
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const Inputs inputs, ReadInputs({file_}, options_));
    RETURN_IF_ERROR(WriteOutput(
        "-", json_ ? FormatInfoAsJson(inputs) : FormatInfoAsText(inputs)));
    return 0;
  }

 private:
  std::string file_ = kDefaultProfile;
  bool json_ = false;
  InputOptions options_{.messages = PrintedMessages()};
};

const bool kInfoRegistered = RegisterCommand<InfoCommand>(
    70, "info", "Show what a profile holds, what it lost, and its modules");

}  // namespace
}  // namespace cairn
