#ifndef CAIRN_USERSPACE_CLI_VIEW_FLAGS_H_
#define CAIRN_USERSPACE_CLI_VIEW_FLAGS_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/cli/command.h"
#include "userspace/profile/views/filter.h"
#include "userspace/profile/views/view.h"
#include "userspace/query/load/selection.h"
#include "userspace/query/tables/ranking.h"

namespace cairn {

// The flags that report, export and diff share, and the reading that they
// steer.
class ViewFlags {
 public:
  struct Needs {
    SampleTimes times = SampleTimes::kNone;
    // Unless --metric says otherwise, samples of all metrics stay.
    bool every_metric = false;
    // Whatever --frames says.
    bool native_frames = false;
  };

  void Declare(Flags& flags);
  // Only those that are about stacks, and so suit a live view too.
  void DeclareStacks(Flags& flags);

  absl::StatusOr<SelectionOptions> ToOptions() const;

  // The sum of `files`, filtered.
  absl::StatusOr<Profile> Load(const std::vector<std::string>& files,
                               Needs needs);

  // The first Load settles its metric.
  const View& view() const { return view_; }
  // As if --metric said so, for the Loads that follow.
  void set_metric(std::string name) { metric_ = std::move(name); }
  // Of the last Load.
  const Coverage& coverage() const { return coverage_; }
  InputOptions& inputs() { return inputs_; }

 private:
  absl::StatusOr<Filter> ParseFilter() const;

  View view_;
  Filter filter_;  // Without what the next two hold.
  std::vector<std::string> labels_;
  std::vector<std::string> pids_;
  std::optional<std::string> metric_;
  std::string frames_ = "mixed";
  bool wakers_ = false;
  InputOptions inputs_{.messages = PrintedMessages()};
  Coverage coverage_;
};

// Adds FILE..., which is what `record` writes unless any are given.
void DeclareFiles(Flags& flags, std::vector<std::string>& files);

// Adds --since and --until.
void DeclarePeriod(Flags& flags, InputOptions& options);

// What --by and --sort say.
absl::StatusOr<Grouping> ParseGrouping(const std::string& word);
absl::StatusOr<RankOrder> ParseOrder(const std::string& word);

// What --top says, or `otherwise`.
absl::StatusOr<size_t> RowLimit(std::optional<int64_t> top, size_t otherwise);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CLI_VIEW_FLAGS_H_
