#include "userspace/query/load/selection.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "userspace/base/errors.h"
#include "userspace/base/status_macros.h"
#include "userspace/profile/language_frames.h"
#include "userspace/profile/metric.h"
#include "userspace/query/frames/wakers.h"

namespace cairn {
namespace {

absl::Status CheckWallTime(const Profile& profile, const WarningSink& warn) {
  if (!profile.info.event_is_time() && HasSamplesOf(profile, Metric::kCpu)) {
    return absl::FailedPreconditionError(
        "--metric wall needs CPU samples that stand for time, as those of -e "
        "cpu-clock do");
  }
  if (!HasSamplesOf(profile, Metric::kOffCpu)) {
    warn(
        "the profile has no off-CPU time, so this is CPU time alone; record "
        "with --off-cpu");
  }
  return absl::OkStatus();
}

// Refuses a metric that the recording was not made for. One that merely came
// out empty, such as the CPU time of a sleeper, is no error.
absl::Status CheckMetric(const Profile& profile, Metric metric,
                         const WarningSink& warn) {
  if (profile.samples.empty()) return absl::OkStatus();
  const MetricRow& asked = RowOf(metric);
  if (IsOfHeap(metric) &&
      (OffersMetric(profile, metric) ||
       !profile.info.Get(Property::kAllocInterval).empty())) {
    return absl::OkStatus();
  }
  if (!HasSamplesOf(profile, metric)) {
    const MetricRow& held = RowOf(DefaultMetric(profile));
    if (held.sum == Sum::kCount && asked.sum != Sum::kCount) {
      return absl::FailedPreconditionError(absl::StrCat(
          "the profile only counts ", held.unit, "; use --metric ", held.name));
    }
    if (!asked.if_missing.empty())
      return absl::FailedPreconditionError(asked.if_missing);
  }
  return metric == Metric::kWall ? CheckWallTime(profile, warn)
                                 : absl::OkStatus();
}

absl::Status CheckWakers(const Profile& profile) {
  return !profile.info.Get(Property::kWakers).empty() ||
                 std::ranges::any_of(profile.samples, &Sample::has_waker)
             ? absl::OkStatus()
             : absl::FailedPreconditionError(
                   "the profile has no wakers; record with --off-cpu --wakers");
}

}  // namespace

absl::Status CheckLabelKey(const Profile& profile, const std::string& key) {
  std::set<absl::string_view> keys;
  for (const auto& label : profile.info.labels) keys.insert(label.first);
  for (const Thread& thread : profile.threads) {
    for (const auto& label : thread.labels)
      keys.insert(profile.text(label.first));
  }
  if (keys.contains(key)) return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat(
      "no sample has the label '", key, "'; ",
      keys.empty() ? "the profile has no labels, as those of 'cairn agent' do"
                   : "the labels are " + absl::StrJoin(keys, ", ")));
}

absl::StatusOr<Selection> Select(const std::vector<std::string>& files,
                                 SelectionOptions options) {
  ASSIGN_OR_RETURN(Inputs inputs, ReadInputs(files, options.inputs));
  Profile& profile = inputs.profile;
  Filter& filter = options.filter;
  const WarningSink& warn = options.inputs.messages.warn;

  if (!options.metric) options.metric = filter.metric;
  if (options.wakers) RETURN_IF_ERROR(CheckWakers(profile));
  if (options.wakers && !options.metric) options.metric = Metric::kOffCpu;
  const Metric metric =
      options.metric ? *options.metric : DefaultMetric(profile);
  // A window of time may well lack what the whole recording has.
  const bool is_window = options.inputs.from || options.inputs.to;
  if (!is_window) {
    const absl::Status status = CheckMetric(profile, metric, warn);
    const bool is_one_file = files.size() == 1 && files[0] != "-";
    RETURN_IF_ERROR(is_one_file ? WithContext(status, files[0]) : status);
  }
  if (!options.every_metric) filter.metric = metric;
  const bool had_samples = HasSamplesOf(profile, metric);
  if (options.frames == FrameChoice::kLanguage && !HasLanguageFrames(profile)) {
    warn("the profile has no language frames, so --frames has no effect");
  }
  for (const auto& label : filter.labels) {
    const absl::Status status = CheckLabelKey(profile, label.first);
    if (!status.ok()) warn(std::string(status.message()));
  }
  // First, so that patterns see the frames that will be shown.
  ChooseFrames(options.frames, profile, filter.drop_inlined);
  if (options.wakers) AppendWakers(profile, options.waker_threads);
  ApplyFilter(filter, profile);
  if (!HasSamplesOf(profile, metric)) {
    warn(absl::StrCat(
        "no ", MetricName(metric), " samples ",
        had_samples || is_window ? "match the filters" : "were found"));
  }
  return Selection{std::move(profile), metric, inputs.coverage};
}

}  // namespace cairn
