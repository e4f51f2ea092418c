#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "userspace/base/errors.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"
#include "userspace/cli/command.h"
#include "userspace/cli/view_flags.h"
#include "userspace/formats/html/html_writer.h"
#include "userspace/formats/svg_writer.h"
#include "userspace/profile/merge/merge_info.h"
#include "userspace/profile/views/comparison.h"
#include "userspace/query/export/exporters.h"
#include "userspace/query/export/output.h"
#include "userspace/query/tables/changes.h"

namespace cairn {
namespace {

constexpr size_t kDiffRows = 30;

void NoteUnlikeBuilds(const std::vector<std::string>& modules) {
  constexpr size_t kMostListed = 3;
  if (modules.empty()) return;
  const size_t listed = std::min(modules.size(), kMostListed);
  PrintNote(absl::StrCat(
      "note: offsets of different builds cannot be compared, and these "
      "profiles are not known to have the same build of ",
      absl::StrJoin(modules.begin(), modules.begin() + listed, ", "),
      listed < modules.size()
          ? absl::StrCat(" and ", modules.size() - listed, " more")
          : "",
      "; code there without a name is shown as one function, marked [all "
      "offsets], unless --debug-dir names it"));
}

class DiffCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Argument("BEFORE", &before_, "A profile, or a folder of them");
    flags.Argument("AFTER", &after_, "The one to compare with it");
    flags.Option("-o,--output", "OUT", &output_,
                 "A red and blue flame graph if OUT ends in .html or .svg; "
                 "otherwise the table");
    flags.Option("-n,--top", "N", &top_,
                 "How many functions to list; 0 for all (default: 30)");
    view_flags_.Declare(flags);
    flags.Footer(
        "Examples:\n"
        "  cairn diff before.cairn after.cairn\n"
        "  cairn diff -o diff.html before.cairn after.cairn");
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const size_t top, RowLimit(top_, kDiffRows));
    const std::optional<ExportFormat> format = ExportFormatOfPath(output_);
    if (format && format->name != "html" && format->name != "svg") {
      return UsageError(absl::StrCat("a comparison cannot be written as ",
                                     format->name,
                                     "; use .html, .svg or .txt"));
    }
    if (before_ == "-" && after_ == "-") {
      return UsageError("only one of the two can be standard input");
    }
    RETURN_IF_ERROR(RefuseToReplaceInput(output_, {before_, after_}));
    ASSIGN_OR_RETURN(Profile before, Load(before_));
    ASSIGN_OR_RETURN(Profile after, Load(after_));
    if (!SampleAlike(before, after)) {
      PrintWarning(absl::StrCat(before_, " samples ", before.info.event,
                                " and ", after_, " samples ", after.info.event,
                                ", so their shares are of different things"));
    }
    const Comparison comparison(
        std::move(before), std::move(after),
        view_flags_.view().WithStates(format.has_value()));
    NoteUnlikeBuilds(comparison.unlike_builds());
    const std::string title = ToPrintable(before_ + " → " + after_);
    RETURN_IF_ERROR(WriteOutput(output_, [&](ByteSink& sink) {
      if (!format) return sink.Write(FormatChanges(comparison, top));
      return format->name == "html"
                 ? WriteHtmlComparison(comparison, title, sink)
                 : WriteSvgComparison(comparison, title, sink);
    }));
    return 0;
  }

 private:
  absl::StatusOr<Profile> Load(const std::string& file) {
    ASSIGN_OR_RETURN(Profile profile, view_flags_.Load({file}, {}));
    if (profile.samples.empty()) {
      return absl::FailedPreconditionError(file + " has nothing to compare");
    }
    return profile;
  }

  std::string before_;
  std::string after_;
  std::string output_ = "-";
  std::optional<int64_t> top_;
  ViewFlags view_flags_;
};

const bool kDiffRegistered = RegisterCommand<DiffCommand>(
    40, "diff", "Show what grew and what shrank between two profiles");

}  // namespace
}  // namespace cairn
