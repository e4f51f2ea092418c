#include "userspace/top/top.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/cli/capture_flags.h"
#include "userspace/cli/command.h"
#include "userspace/cli/view_flags.h"

namespace cairn {
namespace {

constexpr int64_t kTopFrequency = 99;
constexpr size_t kTopRows = 20;
constexpr int64_t kLongestWindowSeconds = 300;

class TopCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    capture_.DeclareTarget(flags);
    flags.Option("-F,--freq", "HZ", &frequency_,
                 "Samples a second on each CPU (default 99)");
    flags.Option(
        "--window", "SECONDS", &window_,
        "Show this many of the last seconds (default 5; 1 in plain tables)");
    flags.Option("--by", "function|process|thread|module", &by_,
                 "What a row is (default: function)");
    flags.Option("--sort", "self|total", &sort_,
                 "Which column to sort by (default: self)");
    flags.Option("-n,--top", "N", &top_,
                 "How many rows a plain table has; 0 for all (default: 20)");
    view_flags_.DeclareStacks(flags);
    capture_.DeclareRun(flags);
    capture_.DeclareStacks(flags);
    flags.Footer(
        "On a terminal, ? lists the keys. Otherwise it prints a plain table "
        "each second.\n\n"
        "Examples:\n"
        "  sudo cairn top                           the whole system\n"
        "  sudo cairn top --comm postgres           processes of one name\n"
        "  sudo cairn top -p 1234 -d 60 > top.log   a table each second");
  }

  absl::StatusOr<int> Run() override {
    TopOptions options;
    ASSIGN_OR_RETURN(options.session, capture_.ToOptions());
    Sampling& sampling = options.session.capture.sampling.emplace();
    ASSIGN_OR_RETURN(sampling.event, FindEventType("cpu-clock"));
    ASSIGN_OR_RETURN(sampling.frequency,
                     ToFrequency(frequency_.value_or(kTopFrequency)));
    ASSIGN_OR_RETURN(const SelectionOptions selection, view_flags_.ToOptions());
    RETURN_IF_ERROR(CheckDebugDirs(selection.inputs.debug_dirs));
    options.session.pipeline.debug_dirs = selection.inputs.debug_dirs;
    options.live = {view_flags_.view(), selection.filter, selection.frames};
    ASSIGN_OR_RETURN(options.by, ParseGrouping(by_));
    if (options.by.kind == Grouping::kLabel) {
      return UsageError(
          "only the agent's samples have labels; use 'cairn report --by " +
          by_ + "' on its folder");
    }
    ASSIGN_OR_RETURN(options.order, ParseOrder(sort_));
    ASSIGN_OR_RETURN(options.rows, RowLimit(top_, kTopRows));
    if (window_ && (*window_ < 1 || *window_ > kLongestWindowSeconds)) {
      return UsageError(
          absl::StrCat("--window must be from 1 to ", kLongestWindowSeconds));
    }
    options.window_seconds = window_;
    return RunTop(std::move(options));
  }

 private:
  CaptureFlags capture_;
  ViewFlags view_flags_;
  std::optional<int64_t> frequency_;
  std::optional<int64_t> window_;
  std::string by_ = "function";
  std::string sort_ = "self";
  std::optional<int64_t> top_;
};

const bool kTopRegistered = RegisterCommand<TopCommand>(
    15, "top", "Show the hottest functions and processes, live");

}  // namespace
}  // namespace cairn
