#include "userspace/query/load/selection.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "userspace/base/errors.h"
#include "userspace/base/status_macros.h"
#include "userspace/profile/columns.h"
#include "userspace/profile/language_frames.h"
#include "userspace/profile/metric.h"
#include "userspace/query/frames/wakers.h"
#include "userspace/query/load/metric_choice.h"

namespace cairn {
namespace {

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

  if (options.wakers) RETURN_IF_ERROR(CheckWakers(profile));
  const Metric usual =
      options.wakers ? Metric::kOffCpu : DefaultMetric(profile);
  const auto about_file = [&](const absl::Status& status) {
    const bool is_one_file = files.size() == 1 && files[0] != "-";
    return is_one_file ? WithContext(status, files[0]) : status;
  };
  const absl::StatusOr<Metric> chosen =
      options.metric ? ChooseMetric(*options.metric, profile, warn) : usual;
  RETURN_IF_ERROR(about_file(chosen.status()));
  Metric metric = *chosen;
  // A window of time may well lack what the whole recording has.
  const bool is_window = options.inputs.from || options.inputs.to;
  if (!is_window)
    RETURN_IF_ERROR(about_file(CheckMetric(profile, metric, warn)));
  if (!options.metric && !options.every_metric) {
    NoteOtherTypes(profile, metric, options.inputs.messages);
    // The same way as by its name, so that two profiles give it one number.
    if (IsImported(metric)) {
      const SampleType type = *profile.info.imported.Find(metric);
      metric = KeepColumn(type.MetricName(), profile).value_or(metric);
    }
  }
  if (options.metric || !options.every_metric) filter.metric = metric;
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
        "no ", MetricName(profile.info, metric), " samples ",
        had_samples || is_window ? "match the filters" : "were found"));
  }
  return Selection{std::move(profile), metric, inputs.coverage};
}

}  // namespace cairn
