#include <optional>
#include <string>
#include <vector>

#include "userspace/base/errors.h"
#include "userspace/base/status_macros.h"
#include "userspace/cli/command.h"
#include "userspace/cli/view_flags.h"
#include "userspace/query/export/output.h"
#include "userspace/query/tables/heading.h"
#include "userspace/query/tables/report_formats.h"

namespace cairn {
namespace {

constexpr size_t kReportRows = 30;

class ReportCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    DeclareFiles(flags, files_);
    flags.Option("-n,--top", "N", &top_,
                 "How many rows to list; 0 for all (default: 30)");
    flags.Option("--by", "function|process|thread|module|label:KEY", &by_,
                 "What a row is (default: function)");
    flags.Option("--sort", "self|total", &sort_,
                 "Which column to sort by (default: self)");
    flags.Option("--callers", "FUNCTION", &callers_,
                 "Show the ways that lead to this function");
    flags.Option("--callees", "FUNCTION", &callees_,
                 "Show what this function spends its time in");
    flags.Option(
        "--depth", "N", &depth_,
        "How many calls to follow from there; 0 for all (default: 24)");
    flags.Option("--json", "", &json_, "Print one JSON object");
    view_flags_.Declare(flags);
    flags.Footer(
        "Examples:\n"
        "  cairn report --top 10 profile.cairn\n"
        "  cairn report --by process --from 03:10 --to 03:11 /var/lib/cairn\n"
        "  cairn report --callers malloc --depth 2");
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const size_t top, RowLimit(top_, kReportRows));
    ASSIGN_OR_RETURN(const RankOrder order, ParseOrder(sort_));
    ASSIGN_OR_RETURN(const Grouping by, ParseGrouping(by_));
    ASSIGN_OR_RETURN(const std::optional<CallsQuery> query,
                     ParseQuery(by, top));
    ASSIGN_OR_RETURN(const Profile profile, view_flags_.Load(files_, {}));
    if (query) {
      ASSIGN_OR_RETURN(const Calls calls,
                       FindCalls(profile, view_flags_.view(), *query));
      return Print(calls, profile);
    }
    if (by.kind == Grouping::kLabel && !profile.samples.empty()) {
      RETURN_IF_ERROR(CheckLabelKey(profile, by.label_key));
    }
    Ranking ranking = Rank(profile, view_flags_.view(), by);
    ranking.Sort(order, top);
    return Print(ranking, profile);
  }

 private:
  absl::StatusOr<std::optional<CallsQuery>> ParseQuery(const Grouping& by,
                                                       size_t top) const {
    if (!callers_ && !callees_) {
      if (depth_) return UsageError("--depth needs --callers or --callees");
      return std::nullopt;
    }
    if ((callers_ && callees_) || by.kind != Grouping::kFunction) {
      return UsageError("give only one of --callers, --callees and --by");
    }
    if (depth_.value_or(0) < 0)
      return UsageError("--depth needs a number of calls, or 0 for all");
    const int64_t depth = depth_.value_or(kDefaultCallDepth);
    return CallsQuery{callers_ ? *callers_ : *callees_,
                      callers_ ? Direction::kCallers : Direction::kCallees, top,
                      depth == 0 || depth > UINT32_MAX
                          ? UINT32_MAX
                          : static_cast<uint32_t>(depth)};
  }

  template <typename Table>
  absl::StatusOr<int> Print(const Table& table, const Profile& profile) const {
    const Coverage& coverage = view_flags_.coverage();
    RETURN_IF_ERROR(WriteOutput(
        "-", json_ ? FormatAsJson(table, profile, coverage)
                   : ReportHeading(profile, table.measure.metric(), coverage) +
                         FormatAsText(table)));
    return 0;
  }

  std::vector<std::string> files_;
  std::optional<int64_t> top_;
  std::string by_ = "function";
  std::string sort_ = "self";
  std::optional<std::string> callers_;
  std::optional<std::string> callees_;
  std::optional<int64_t> depth_;
  bool json_ = false;
  ViewFlags view_flags_;
};

const bool kReportRegistered = RegisterCommand<ReportCommand>(
    20, "report",
    "List the heaviest functions or processes, or who calls what");

}  // namespace
}  // namespace cairn
