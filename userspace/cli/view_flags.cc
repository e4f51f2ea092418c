#include "userspace/cli/view_flags.h"

#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "userspace/base/errors.h"
#include "userspace/base/huge_pages.h"
#include "userspace/base/status_macros.h"
#include "userspace/query/frames/frame_choice.h"
#include "userspace/query/load/selection.h"

namespace cairn {
namespace {

absl::Status CheckPatterns(absl::string_view flag,
                           const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) {
    if (const absl::Status status = CheckPattern(pattern); !status.ok()) {
      return UsageError(absl::StrCat(
          flag, " needs a regular expression: ", status.message()));
    }
  }
  return absl::OkStatus();
}

}  // namespace

void ViewFlags::Declare(Flags& flags) {
  flags.Option(
      "--metric", "NAME", &metric_,
      "What to measure: " + JoinMetricNames(", ") +
          ", or a sample type of an imported file (default: that "
          "file's own, or else the first of these that the profile has)");
  DeclareStacks(flags);
  flags.Option("--states", "", &view_.states,
               "End each wait in [blocked] or [runnable], as flame graphs do");
  flags.Option("--wakers", "", &wakers_,
               "End each wait in [woken by] and the stack that woke it");
  flags.Option("--pid", "PID[,PID]", &pids_, "Only these processes");
  flags.Option("--comm", "NAME[,NAME]", &filter_.comms,
               "Only processes or threads of these names");
  flags.Option("--label", "K=V", &labels_, "Only samples with this label");
  flags.Option("--from", "TIME", &inputs_.from,
               "Only samples from this many seconds after the start, or from "
               "a clock time such as 03:10:05");
  flags.Option("--to", "TIME", &inputs_.to, "Only samples before this");
  DeclarePeriod(flags, inputs_);
}

void ViewFlags::DeclareStacks(Flags& flags) {
  flags.Option(
      "--frames", "mixed|native|language", &frames_,
      "Which frames of an interpreted program to show (default: mixed)");
  flags.Option("--threads", "", &view_.threads,
               "Tell threads apart, by their names");
  flags.Option("--no-inline", "", &filter_.drop_inlined,
               "Count inlined functions as their caller");
  flags.Option("--lines", "", &view_.lines,
               "Tell the source lines of a function apart");
  flags.Option("--addresses", "", &filter_.drop_function_starts,
               "Split functions that have no name by address");
  flags.Option("--annotate", "", &view_.annotate,
               "Mark kernel _[k], inlined _[i] and JIT _[j] frames");
  flags.Option("--focus", "REGEX", &filter_.focus,
               "Only stacks with a frame that matches");
  flags.Option("--ignore", "REGEX", &filter_.ignore,
               "No stacks with a frame that matches");
  flags.Option("--debug-dir", "DIR", &inputs_.debug_dirs,
               "Look here for the names that the profile lacks");
}

absl::StatusOr<Filter> ViewFlags::ParseFilter() const {
  Filter filter = filter_;
  RETURN_IF_ERROR(CheckPatterns("--focus", filter.focus));
  RETURN_IF_ERROR(CheckPatterns("--ignore", filter.ignore));
  for (const std::string& list : pids_) {
    for (const absl::string_view word : absl::StrSplit(list, ',')) {
      if (!absl::SimpleAtoi(word, &filter.pids.emplace_back())) {
        return UsageError(
            absl::StrCat("--pid needs numbers, not '", word, "'"));
      }
    }
  }
  for (const std::string& label : labels_) {
    const size_t sign = label.find('=');
    if (sign == 0 || sign == std::string::npos) {
      return UsageError(
          absl::StrCat("--label needs KEY=VALUE, not '", label, "'"));
    }
    filter.labels[label.substr(0, sign)].insert(label.substr(sign + 1));
  }
  // A name may hold a comma, so the whole list stays a name too.
  for (const std::string& list : filter_.comms) {
    for (const absl::string_view word :
         absl::StrSplit(list, ',', absl::SkipEmpty())) {
      filter.comms.emplace_back(word);
    }
  }
  return filter;
}

absl::StatusOr<SelectionOptions> ViewFlags::ToOptions() const {
  ASSIGN_OR_RETURN(Filter filter, ParseFilter());
  const std::optional<FrameChoice> frames = FrameChoiceNamed(frames_);
  if (!frames) {
    return UsageError(absl::StrCat(
        "--frames is mixed, native or language, not '", frames_, "'"));
  }
  return SelectionOptions{.inputs = inputs_,
                          .filter = std::move(filter),
                          .metric = metric_,
                          .frames = *frames,
                          .wakers = wakers_,
                          .waker_threads = view_.threads};
}

absl::StatusOr<Profile> ViewFlags::Load(const std::vector<std::string>& files,
                                        Needs needs) {
  ASSIGN_OR_RETURN(SelectionOptions options, ToOptions());
  options.inputs.times = needs.times;
  options.every_metric = needs.every_metric;
  if (needs.native_frames) {
    options.frames = FrameChoice::kNative;
    options.wakers = false;
  }
  PreferHugePages();
  ASSIGN_OR_RETURN(Selection selection, Select(files, std::move(options)));
  view_.metric = selection.metric;
  if (!metric_) {
    const ProfileInfo& info = selection.profile.info;
    metric_ = MetricName(info, selection.metric);
    // Its name alone may mean something else in the next profile.
    if (IsImported(selection.metric)) {
      *metric_ += "/" + info.imported.Find(selection.metric)->unit;
    }
  }
  coverage_ = selection.coverage;
  return std::move(selection.profile);
}

void DeclareFiles(Flags& flags, std::vector<std::string>& files) {
  files = {kDefaultProfile};
  flags.Argument(
      "FILE", &files,
      "Raw profiles, pprof files, folded or perf script text, folders, or - "
      "(default: profile.cairn)");
}

void DeclarePeriod(Flags& flags, InputOptions& options) {
  flags.Option("--since", "TIME", &options.since,
               "Only profiles that reach past this time, such as 03:10, "
               "'2026-01-31 03:10' or 10m");
  flags.Option("--until", "TIME", &options.until,
               "Only profiles that began by this time");
}

absl::StatusOr<Grouping> ParseGrouping(const std::string& word) {
  if (const std::optional<Grouping> by = Grouping::Named(word)) return *by;
  return UsageError(
      "--by is function, process, thread, module or label:KEY, not '" + word +
      "'");
}

absl::StatusOr<RankOrder> ParseOrder(const std::string& word) {
  if (word == "self") return RankOrder::kBySelf;
  if (word == "total") return RankOrder::kByTotal;
  return UsageError("--sort is self or total; --by chooses what a row is");
}

absl::StatusOr<size_t> RowLimit(std::optional<int64_t> top, size_t otherwise) {
  if (!top) return otherwise;
  if (*top < 0) return UsageError("--top needs a number of rows, or 0 for all");
  return *top == 0 ? SIZE_MAX : *top;
}

}  // namespace cairn
