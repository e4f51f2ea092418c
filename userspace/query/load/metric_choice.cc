#include "userspace/query/load/metric_choice.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "userspace/base/text.h"
#include "userspace/profile/columns.h"
#include "userspace/profile/metric.h"
#include "userspace/query/tables/heading.h"

namespace cairn {
namespace {

// Those of the imported types, but for the ones that are part of `other_than`.
std::string ListTypes(const Profile& profile,
                      std::optional<Metric> other_than = std::nullopt) {
  std::vector<std::string> names;
  for (const SampleType& type : profile.info.imported.types) {
    if (type.metric != other_than &&
        std::ranges::count(names, type.MetricName()) == 0) {
      names.push_back(type.MetricName());
    }
  }
  return absl::StrJoin(names, ", ");
}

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

}  // namespace

absl::StatusOr<Metric> ChooseMetric(const std::string& name, Profile& profile,
                                    const WarningSink& warn) {
  const std::optional<Metric> own = MetricNamed(name);
  // A file's "wall" is not the sum that cairn means by it.
  const ImportedTypes& imported = profile.info.imported;
  if (own && !imported.HasOwnMetric(name)) return *own;
  if (own == Metric::kWall && imported.Find(Metric::kOffCpu) == nullptr &&
      HasSamplesOf(profile, Metric::kOffCpu)) {
    warn(
        "this is the imported wall time alone; the recordings' time is in "
        "--metric cpu and --metric off-cpu");
  }
  if (const std::optional<Metric> metric = KeepColumn(name, profile)) {
    return *metric;
  }
  if (name == profile.info.event) return Metric::kCpu;
  const std::string types = ListTypes(profile);
  return UsageError(absl::StrCat(
      "there is no metric '", ToPrintable(name), "'; --metric is ",
      JoinMetricNames(", "),
      types.empty() ? "" : ", or one of this profile's sample types: ", types));
}

absl::Status CheckMetric(const Profile& profile, Metric metric,
                         const WarningSink& warn) {
  const MetricRow& asked = RowOf(metric);
  if (profile.samples.empty() ||
      (metric != Metric::kWall && OffersMetric(profile, metric)) ||
      (IsOfHeap(metric) && profile.info.traced_allocations())) {
    return absl::OkStatus();
  }
  if (!HasSamplesOf(profile, metric)) {
    if (const std::string types = ListTypes(profile); !types.empty()) {
      return absl::FailedPreconditionError(absl::StrCat(
          "the profile has no ", asked.name,
          " samples; give --metric one of its sample types: ", types));
    }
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

void NoteOtherTypes(const Profile& profile, Metric shown,
                    const Messages& messages) {
  if (const std::string others = ListTypes(profile, shown); !others.empty()) {
    messages.note(absl::StrCat("note: this shows ", SubjectOf(profile, shown),
                               "; --metric also takes ", others));
  }
}

}  // namespace cairn
