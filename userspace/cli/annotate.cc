#include "userspace/query/annotate/annotate.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "userspace/base/errors.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"
#include "userspace/cli/command.h"
#include "userspace/cli/view_flags.h"
#include "userspace/query/export/output.h"
#include "userspace/query/tables/heading.h"

namespace cairn {
namespace {

constexpr size_t kFunctionsListed = 5;

// Passes on all flags but those that say how to draw a stack, since a listing
// draws none.
class ListingFlags : public Flags {
 public:
  explicit ListingFlags(Flags& flags) : flags_(flags) {}

  void Option(const std::string& names, const std::string& value_name,
              FlagTarget target, const std::string& help) override {
    const std::set<std::string> drawing = {"--threads", "--lines", "--annotate",
                                           "--states", "--addresses"};
    if (!drawing.contains(names))
      flags_.Option(names, value_name, target, help);
  }
  void Argument(const std::string& name, FlagTarget target,
                const std::string& help) override {
    flags_.Argument(name, target, help);
  }
  void CommandToLaunch(std::vector<std::string>* target) override {
    flags_.CommandToLaunch(target);
  }
  void Footer(const std::string& text) override { flags_.Footer(text); }

 private:
  Flags& flags_;
};

class AnnotateCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Argument("FUNCTION", &function_,
                   "Its name, as 'cairn report' shows it, or a part of that");
    DeclareFiles(flags, files_);
    flags.Option("--asm", "", &options_.instructions,
                 "List its instructions, with the source among them");
    flags.Option("--source-dir", "DIR", &options_.source_dirs,
                 "Look here first for source files");
    flags.Option("-C,--context", "N", &context_,
                 "Only N lines or instructions around each one with samples");
    flags.Option("-n,--top", "N", &top_,
                 "How many functions of that name; 0 for all (default: 5)");
    ListingFlags listing_flags(flags);
    view_flags_.Declare(listing_flags);
    flags.Footer(
        "Examples:\n"
        "  cairn annotate parse profile.cairn\n"
        "  cairn annotate --asm -C 3 malloc profile.cairn\n"
        "  cairn annotate --source-dir src/main/java Cart.total");
  }

  absl::StatusOr<int> Run() override {
    RETURN_IF_ERROR(FinishOptions());
    ASSIGN_OR_RETURN(const Profile profile, view_flags_.Load(files_, {}));
    const View& view = view_flags_.view();
    // They come after the listing, which would otherwise push them off the
    // screen.
    std::vector<std::string> warnings;
    options_.messages.warn = [&](const std::string& warning) {
      warnings.push_back(warning);
    };
    const absl::StatusOr<std::string> listing =
        Annotate(profile, view, function_, options_);
    const std::string heading =
        ReportHeading(profile, Measure(profile, view.metric).metric(),
                      view_flags_.coverage());
    const absl::Status status =
        listing.ok() ? WriteOutput("-", heading + *listing) : listing.status();
    std::ranges::for_each(warnings, PrintWarning);
    RETURN_IF_ERROR(status);
    return 0;
  }

 private:
  absl::Status FinishOptions() {
    if (function_.empty()) {
      return UsageError("FUNCTION is empty; 'cairn report' lists the names");
    }
    ASSIGN_OR_RETURN(options_.most_functions, RowLimit(top_, kFunctionsListed));
    if (context_) {
      if (*context_ < 0) return UsageError("--context needs 0 or more lines");
      options_.context = std::min<int64_t>(*context_, UINT32_MAX);
    }
    // A mistyped folder would otherwise pass for missing source.
    for (const std::string& dir : options_.source_dirs) {
      RETURN_IF_ERROR(WithContext(OpenDirectory(dir).status(), "--source-dir"));
    }
    options_.debug_dirs = view_flags_.inputs().debug_dirs;
    return absl::OkStatus();
  }

  std::string function_;
  std::vector<std::string> files_;
  std::optional<int64_t> context_;
  std::optional<int64_t> top_;
  AnnotateOptions options_{.messages = PrintedMessages()};
  ViewFlags view_flags_;
};

const bool kAnnotateRegistered = RegisterCommand<AnnotateCommand>(
    25, "annotate", "Show the share of each line or instruction of a function");

}  // namespace
}  // namespace cairn
