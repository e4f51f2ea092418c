#include <optional>
#include <string>
#include <vector>

#include "userspace/base/errors.h"
#include "userspace/base/status_macros.h"
#include "userspace/cli/command.h"
#include "userspace/cli/view_flags.h"
#include "userspace/query/export/output.h"
#include "userspace/query/tables/callers.h"
#include "userspace/query/tables/heading.h"
#include "userspace/query/tables/top_functions.h"

namespace cairn {
namespace {

constexpr size_t kReportRows = 30;

class ReportCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    DeclareFiles(flags, files_);
    flags.Option("-n,--top", "N", &top_,
                 "How many functions to list; 0 for all (default: 30)");
    flags.Option("--sort", "self|total", &sort_,
                 "Which column to sort by (default: self)");
    flags.Option("--callers", "FUNCTION", &callers_,
                 "Show the ways that lead to this function");
    view_flags_.Declare(flags);
    flags.Footer(
        "Examples:\n"
        "  cairn report --top 10 profile.cairn\n"
        "  cairn report --callers malloc profile.cairn");
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const size_t top, RowLimit(top_, kReportRows));
    if (sort_ != "self" && sort_ != "total") {
      return UsageError("--sort is self or total");
    }
    ASSIGN_OR_RETURN(const Profile profile, view_flags_.Load(files_, {}));
    const View& view = view_flags_.view();
    std::string table;
    if (callers_) {
      ASSIGN_OR_RETURN(table, FormatCallers(profile, *callers_, top, view));
    } else {
      table = FormatTopFunctions(
          profile, top, view,
          sort_ == "self" ? FunctionOrder::kBySelf : FunctionOrder::kByTotal);
    }
    RETURN_IF_ERROR(WriteOutput("-", ReportHeading(profile, view) + table));
    return 0;
  }

 private:
  std::vector<std::string> files_;
  std::optional<int64_t> top_;
  std::string sort_ = "self";
  std::optional<std::string> callers_;
  ViewFlags view_flags_;
};

const bool kReportRegistered = RegisterCommand<ReportCommand>(
    20, "report", "List the heaviest functions, or the callers of one");

}  // namespace
}  // namespace cairn
