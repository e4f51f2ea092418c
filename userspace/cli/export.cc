#include <unistd.h>

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "userspace/base/errors.h"
#include "userspace/base/status_macros.h"
#include "userspace/cli/command.h"
#include "userspace/cli/view_flags.h"
#include "userspace/query/export/exporters.h"
#include "userspace/query/export/output.h"

namespace cairn {
namespace {

class ExportCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    DeclareFiles(flags, files_);
    flags.Option("-f,--format", "FORMAT", &format_,
                 ExportFormatNames() + " (default: by OUT's ending)");
    flags.Option("-o,--output", "OUT", &output_,
                 "Where to write (default: standard output)");
    view_flags_.Declare(flags);
    flags.Option("--binary", "PATH|BUILD_ID", &options_.binary,
                 "The build that profraw, llvm-sample or bolt is for");
    flags.Option("--profraw-version", "8|9|10", &options_.profraw_version,
                 "8 for LLVM 14 to 17, 9 for LLVM 18; 10, the default, for "
                 "LLVM 19 to 22");
    flags.Footer(
        "Examples:\n"
        "  cairn export -o flame.html profile.cairn\n"
        "  cairn export -f folded --comm nginx --threads profile.cairn");
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const ExportFormat format, ChooseFormat());
    const int64_t version = options_.profraw_version.value_or(10);
    if (version < 8 || version > 10) {
      return UsageError("--profraw-version is 8, 9 or 10");
    }
    if (format.is_binary && output_ == "-" && isatty(STDOUT_FILENO)) {
      return UsageError(
          absl::StrCat(format.name, " is not text; name a file with -o"));
    }
    // A file may be rewritten in its own format, as to filter it.
    const std::optional<ExportFormat> by_ending = ExportFormatOfPath(output_);
    if (!by_ending || by_ending->name != format.name) {
      RETURN_IF_ERROR(RefuseToReplaceInput(output_, files_));
    }
    if (options_.binary && !format.is_for_compiler) {
      PrintWarning(absl::StrCat("--binary has no effect on ", format.name,
                                "; --comm and --focus narrow any format"));
    }
    ASSIGN_OR_RETURN(
        const Profile profile,
        view_flags_.Load(files_, {.times = format.times,
                                  .every_metric = format.holds_every_metric,
                                  .native_frames = format.is_for_compiler}));
    options_.view = view_flags_.view();
    RETURN_IF_ERROR(WriteOutput(output_, [&](ByteSink& sink) {
      return format.write(profile, options_, sink);
    }));
    return 0;
  }

 private:
  absl::StatusOr<ExportFormat> ChooseFormat() const {
    if (!format_ && output_ == "-") return *ExportFormatNamed("folded");
    const std::optional<ExportFormat> format =
        format_ ? ExportFormatNamed(*format_) : ExportFormatOfPath(output_);
    if (format) return *format;
    return UsageError(
        absl::StrCat(format_ ? "there is no format '" + *format_ + "'"
                             : "the ending of " + output_ + " names no format",
                     "; give -f one of ", ExportFormatNames()));
  }

  std::vector<std::string> files_;
  std::optional<std::string> format_;
  std::string output_ = "-";
  ViewFlags view_flags_;
  ExportOptions options_{.warn = PrintWarning};
};

const bool kExportRegistered = RegisterCommand<ExportCommand>(
    30, "export", "Write a flame graph, or a profile for another tool");

}  // namespace
}  // namespace cairn
