#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "userspace/base/errors.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"
#include "userspace/cli/command.h"
#include "userspace/cli/view_flags.h"
#include "userspace/formats/folded/reader.h"
#include "userspace/formats/html/html_writer.h"
#include "userspace/formats/svg_writer.h"
#include "userspace/profile/merge/merge_info.h"
#include "userspace/profile/views/comparison.h"
#include "userspace/profile/views/statistics.h"
#include "userspace/query/export/exporters.h"
#include "userspace/query/export/output.h"
#include "userspace/query/tables/change_formats.h"
#include "userspace/query/tables/heading.h"

namespace cairn {
namespace {

constexpr size_t kDiffRows = 30;
constexpr int kExitRegressed = 3;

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

// One of the two things that are compared.
struct Input {
  std::string path;
  std::optional<std::string> window;  // "FROM..TO"
  std::optional<std::string> sample_type;

  std::string name() const { return window ? path + " " + *window : path; }
};

bool HasTwoCounts(const std::string& path) {
  if (path == "-") return false;  // It could not be read again.
  const absl::StatusOr<Inputs> inputs = ReadInputs({path}, {});
  return inputs.ok() &&
         inputs->profile.info.imported.default_name == kLaterCounts;
}

// Says what, other than the program, may have changed the amounts.
void WarnOfUnlikeAmounts(const Profile& before, const Profile& after,
                         bool has_windows) {
  for (const Profile* profile : {&before, &after}) {
    const uint64_t lost = CountLost(profile->info);
    if (Percent(lost, profile->info.Get(Counter::kTaken)) > 1) {
      PrintWarning(absl::StrCat(
          "the ", profile == &before ? "earlier" : "later", " recording lost ",
          Counted(lost, "sample", "samples"), ", so its amounts are too low"));
    }
  }
  if ((before.info.event == kUnknownEvent) !=
      (after.info.event == kUnknownEvent)) {
    PrintWarning(
        "only one profile says how often it sampled; the other is taken to be "
        "the same");
  }
  // A command that takes longer is what the comparison is meant to find.
  const auto [shorter, longer] =
      std::minmax(before.info.duration_ns, after.info.duration_ns);
  if (!has_windows && after.info.Get(Property::kCommand).empty() &&
      shorter > 0 && Percent(shorter, longer) < 95) {
    PrintWarning(absl::StrCat(
        "the recordings last ", FormatDuration(before.info.duration_ns),
        " and ", FormatDuration(after.info.duration_ns),
        "; to compare them second for second, add --before .. --after .."));
  }
}

class DiffCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Argument("BEFORE", &before_.path, "A profile, or a folder of them");
    flags.Argument("AFTER", &after_path_,
                   "The one to compare with it (default, with --before and "
                   "--after or for the output of difffolded.pl: the same)");
    flags.Option("-o,--output", "OUT", &output_,
                 "A red and blue flame graph if OUT ends in .html or .svg; "
                 "otherwise the table");
    flags.Option("-n,--top", "N", &top_,
                 "How many functions to list; 0 for all (default: 30)");
    flags.Option("--absolute", "", &absolute_, "Compare amounts, not shares");
    flags.Option(
        "--fail-above", "PERCENT", &limit_,
        "Exit with 3 if the total, or a function's self amount, grew by "
        "more than this percent of the earlier total, beyond noise; "
        "implies --absolute");
    flags.Option("--json", "", &json_, "Print one JSON object for the table");
    flags.Option("--before", "FROM..TO", &before_.window,
                 "Only this window of BEFORE, such as 03:00..03:10");
    flags.Option("--after", "FROM..TO", &after_.window,
                 "Only this window of AFTER");
    view_flags_.Declare(flags);
    flags.Footer(
        "Examples:\n"
        "  cairn diff before.cairn after.cairn\n"
        "  cairn diff -o diff.html before.cairn after.cairn\n"
        "  cairn diff --fail-above 5 main.cairn branch.cairn\n"
        "  cairn diff --before 03:00..03:10 --after 03:10..03:20 "
        "/var/lib/cairn");
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const size_t top, RowLimit(top_, kDiffRows));
    ASSIGN_OR_RETURN(const std::optional<double> limit, ParseLimit());
    ASSIGN_OR_RETURN(const std::optional<ExportFormat> picture,
                     ChoosePicture());
    RETURN_IF_ERROR(SettleInputs());
    ASSIGN_OR_RETURN(Profile before, Load(before_));
    const Coverage earlier = view_flags_.coverage();
    const Metric metric = *view_flags_.view().metric;
    ASSIGN_OR_RETURN(Profile after, Load(after_));
    RETURN_IF_ERROR(CheckSameMeasure(before, metric, after));
    const Coverage later = view_flags_.coverage();

    ComparisonOptions options = {.absolute = absolute_ || limit};
    if (has_windows() && !AreWholeRuns(before, after) &&
        earlier.recorded_ns > 0 && later.recorded_ns > 0) {
      options.stretch = Percent(later.recorded_ns, earlier.recorded_ns) / 100;
    }
    RETURN_IF_ERROR(CheckAlike(before, after, options.absolute));
    const View view = view_flags_.view().WithStates(picture.has_value());
    std::string subject =
        after_.sample_type ? "counts" : SubjectOf(after, *view.metric);
    const Comparison comparison(std::move(before), std::move(after), view,
                                options);
    NoteUnlikeBuilds(comparison.unlike_builds());

    const std::vector<FunctionChange> functions = CompareFunctions(comparison);
    ChangeReport report = {
        comparison,      std::move(subject),
        earlier,         later,
        options.stretch, absl::MakeSpan(functions).subspan(0, top)};
    if (limit)
      report.regressions = FindRegressions(comparison, functions, *limit);
    RETURN_IF_ERROR(Write(report, picture));
    if (!report.regressions) return 0;
    PrintNote(DescribeRegressions(comparison, *report.regressions));
    return report.regressions->any() ? kExitRegressed : 0;
  }

 private:
  bool has_windows() const { return before_.window || after_.window; }

  // Two launched commands, each to its end. If one lasts longer, that is the
  // change, and scaling to one length would hide it.
  bool AreWholeRuns(const Profile& before, const Profile& after) const {
    const auto is_whole = [](const Input& input, const Profile& profile) {
      return !profile.info.Get(Property::kCommand).empty() &&
             (!input.window || input.window->ends_with(".."));
    };
    return before_.path != after_.path && is_whole(before_, before) &&
           is_whole(after_, after);
  }

  absl::StatusOr<std::optional<double>> ParseLimit() const {
    if (!limit_) return std::nullopt;
    double percent = 0;
    if (absl::SimpleAtod(absl::StripSuffix(*limit_, "%"), &percent) &&
        percent >= 0 && std::isfinite(percent)) {
      return percent;
    }
    return UsageError("--fail-above needs a percentage of 0 or more, not '" +
                      *limit_ + "'");
  }

  // Nothing for the table or its JSON.
  absl::StatusOr<std::optional<ExportFormat>> ChoosePicture() {
    json_ |= output_.ends_with(".json");
    const std::optional<ExportFormat> format = ExportFormatOfPath(output_);
    if (!format || output_.ends_with(".json")) return std::nullopt;
    if (json_) return UsageError("--json cannot be written as " + output_);
    if (format->name == "html" || format->name == "svg") return format;
    return UsageError(absl::StrCat("a comparison cannot be written as ",
                                   format->name,
                                   "; use .html, .svg, .json or .txt"));
  }

  absl::Status SettleInputs() {
    if (!after_path_ && !(before_.window && after_.window)) {
      if (!HasTwoCounts(before_.path)) {
        return UsageError(
            "give two profiles, two windows of one with --before and --after, "
            "or a file (not a pipe) with two counts on each line");
      }
      before_.sample_type = kEarlierCounts;
      after_.sample_type = kLaterCounts;
      // What they would say of two counts is what this command is for.
      view_flags_.inputs().messages.note = [](const std::string&) {};
    }
    after_.path = after_path_.value_or(before_.path);
    if (before_.path == "-" && after_.path == "-") {
      return UsageError("only one of the two can be standard input");
    }
    if (has_windows() &&
        (view_flags_.inputs().from || view_flags_.inputs().to)) {
      return UsageError(
          "--before and --after take the place of --from and --to");
    }
    return RefuseToReplaceInput(output_, {before_.path, after_.path});
  }

  absl::StatusOr<Profile> Load(const Input& input) {
    if (has_windows()) {
      const std::vector<std::string> bounds =
          absl::StrSplit(input.window.value_or(".."), "..");
      if (bounds.size() != 2) {
        return UsageError(
            "a window is FROM..TO, such as 03:00..03:10 or 0..30, not '" +
            *input.window + "'");
      }
      const auto bound = [](const std::string& text) {
        return text.empty() ? std::nullopt : std::optional(text);
      };
      view_flags_.inputs().from = bound(bounds[0]);
      view_flags_.inputs().to = bound(bounds[1]);
    }
    if (input.sample_type) view_flags_.set_metric(*input.sample_type);
    absl::StatusOr<Profile> profile = view_flags_.Load({input.path}, {});
    if (!profile.ok() && input.window)
      return WithContext(profile.status(), *input.window);
    // That nothing is left on the heap is a result.
    if (profile.ok() && profile->samples.empty() &&
        !IsOfHeap(*view_flags_.view().metric)) {
      return absl::FailedPreconditionError(input.name() +
                                           " has nothing to compare");
    }
    return profile;
  }

  // One name may stand for different things in two imported files.
  absl::Status CheckSameMeasure(const Profile& before, Metric metric,
                                const Profile& after) const {
    const Measure earlier(before, metric);
    const Measure later(after, view_flags_.view().metric);
    if (earlier.metric() == later.metric() &&
        (!IsImported(metric) || earlier.unit() == later.unit() ||
         (earlier.is_time() && later.is_time()))) {
      return absl::OkStatus();
    }
    return absl::FailedPreconditionError(
        absl::StrCat(before_.path, " and ", after_.path,
                     " mean different things by ", earlier.name(),
                     "; 'cairn info' lists their sample types, and --metric "
                     "takes NAME/UNIT"));
  }

  absl::Status CheckAlike(const Profile& before, const Profile& after,
                          bool absolute) const {
    if (!SampleAlike(before, after)) {
      const std::string events =
          absl::StrCat(before_.path, " samples ", before.info.event, " and ",
                       after_.path, " samples ", after.info.event);
      if (absolute) {
        return absl::FailedPreconditionError(
            events + ", so their amounts cannot be compared");
      }
      PrintWarning(events + ", so their shares are of different things");
    }
    if (absolute) WarnOfUnlikeAmounts(before, after, has_windows());
    return absl::OkStatus();
  }

  absl::Status Write(const ChangeReport& report,
                     const std::optional<ExportFormat>& picture) const {
    if (!picture) {
      return WriteOutput(output_, json_ ? FormatChangesAsJson(report)
                                        : FormatChangesAsText(report));
    }
    const std::string title =
        ToPrintable(before_.name() + " → " + after_.name());
    return WriteOutput(output_, [&](ByteSink& sink) {
      return picture->name == "html"
                 ? WriteHtmlComparison(report.comparison, title, sink)
                 : WriteSvgComparison(report.comparison, title, sink);
    });
  }

  Input before_;
  Input after_;
  std::optional<std::string> after_path_;
  std::string output_ = "-";
  std::optional<int64_t> top_;
  bool absolute_ = false;
  std::optional<std::string> limit_;
  bool json_ = false;
  ViewFlags view_flags_;
};

const bool kDiffRegistered = RegisterCommand<DiffCommand>(
    40, "diff", "Show what grew and what shrank between two profiles");

}  // namespace
}  // namespace cairn
