#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "userspace/base/errors.h"
#include "userspace/base/output_file.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"
#include "userspace/cli/command.h"
#include "userspace/query/export/exporters.h"
#include "userspace/query/export/output.h"
#include "userspace/query/load/inputs.h"
#include "userspace/symbolize/symbolizer.h"

namespace cairn {
namespace {

void PrintNamingSummary(const Profile& profile, const std::string& output) {
  uint64_t named = 0;
  for (const Frame& frame : profile.frames) {
    named += frame.names.lines.empty() ? 0 : 1;
  }
  PrintNote(absl::StrCat(WithCommas(named), " of ",
                         WithCommas(profile.frames.size()),
                         " frames have names in ", output));
  for (const Module& module : profile.modules) {
    if (module.name_source.empty() && !module.build_id.empty() &&
        module.kind != ModuleKind::kJit) {
      const bool needs_binary =
          module.kind == ModuleKind::kFile && module.segments.empty();
      PrintNote(absl::StrCat("no names found for ", module.path, " (build ID ",
                             module.build_id.ToString(), ")",
                             needs_binary
                                 ? "; the profile lacks its segments, so a "
                                   "debug file needs the binary beside it"
                                 : ""));
    }
  }
}

class SymbolizeCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Option("--debug-dir", "DIR", &debug_dirs_,
                 "A .build-id tree, or any folder of binaries and debug files");
    flags.Option("-o,--output", "OUT", &output_,
                 "The named profile, which may be FILE itself (required)");
    flags.Argument(
        "FILE", &file_,
        "A profile, such as from --no-symbolize (default: profile.cairn)");
    flags.Footer(
        "Files are matched by build ID, and also sought at their recorded "
        "paths,\nin /usr/lib/debug and on the servers in DEBUGINFOD_URLS. "
        "Names that the\nprofile has are kept.\n\n"
        "Example:  cairn symbolize --debug-dir build/ -o named.cairn "
        "prod.cairn");
  }

  absl::StatusOr<int> Run() override {
    if (output_.empty()) return UsageError("symbolize needs an output: -o OUT");
    RETURN_IF_ERROR(CheckDebugDirs(debug_dirs_));
    ASSIGN_OR_RETURN(const std::unique_ptr<OutputFile> output,
                     CreateProfileOutput(output_));
    const std::optional<ExportFormat> format = ExportFormatOfPath(output_);
    ASSIGN_OR_RETURN(
        Inputs inputs,
        ReadInputs({file_},
                   {.messages = PrintedMessages(),
                    .leave_unnamed = true,
                    .times = format ? format->times : SampleTimes::kExact}));
    Symbolizer({.debug_dirs = debug_dirs_,
                .messages = PrintedMessages(),
                .cache_bytes = 0})
        .Symbolize(inputs.profile);
    inputs.profile.info.set_awaits_names(false);
    RETURN_IF_ERROR(
        PublishProfile(inputs.profile, output_, PrintWarning, *output));
    PrintNamingSummary(inputs.profile, output_);
    return 0;
  }

 private:
  std::vector<std::string> debug_dirs_;
  std::string output_;
  std::string file_ = kDefaultProfile;
};

const bool kSymbolizeRegistered = RegisterCommand<SymbolizeCommand>(
    60, "symbolize", "Name a profile's frames from binaries and debug files");

}  // namespace
}  // namespace cairn
