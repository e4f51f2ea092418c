#include "userspace/profile/merge/merge_types.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/profile/metric.h"

namespace cairn {
namespace {

TypeMerger::NewKinds UnchangedKinds() {
  TypeMerger::NewKinds kinds;
  for (size_t i = 0; i < kinds.size(); ++i) {
    kinds[i] = static_cast<SampleKind>(i);
  }
  return kinds;
}

// The same for all imported metrics, whose numbers mean nothing across inputs.
int RankOfMetric(const SampleType& type) {
  return std::min(static_cast<int>(type.metric), kFirstImported);
}

}  // namespace

absl::StatusOr<TypeMerger::NewKinds> TypeMerger::Add(const Profile& profile) {
  const ImportedTypes& imported = profile.info.imported;
  KeepCommonHeader(imported);
  NewKinds kinds = UnchangedKinds();
  // A kind that no type explains must not pass for another input's.
  std::fill(kinds.begin() + kFirstImported, kinds.end(),
            static_cast<SampleKind>(kFirstImported - 1));
  for (const SampleType& type : imported.types) {
    ASSIGN_OR_RETURN(const Metric metric, AddType(type));
    if (IsImported(metric)) {
      kinds[static_cast<size_t>(type.metric)] = static_cast<SampleKind>(metric);
    }
  }
  for (const Metric metric : kMetrics) {
    bool& is_nameless = is_nameless_[static_cast<size_t>(metric)];
    is_nameless = is_nameless || (imported.Find(metric) == nullptr &&
                                  HasSamplesOf(profile, metric));
  }
  return kinds;
}

void TypeMerger::KeepCommonHeader(const ImportedTypes& other) {
  if (std::exchange(is_empty_, false)) {
    sum_ = other;
    sum_.types.clear();
  }
  if (sum_.default_name != other.default_name) sum_.default_name.clear();
  sum_.period = std::min(sum_.period, other.period);
  if (sum_.period_name != other.period_name ||
      sum_.period_unit != other.period_unit) {
    sum_.period_name = sum_.period_unit = "";
    sum_.period = 0;
  }
}

absl::StatusOr<Metric> TypeMerger::AddType(const SampleType& type) {
  for (SampleType& known : sum_.types) {
    if (RankOfMetric(known) != RankOfMetric(type) || known.part != type.part) {
      continue;
    }
    if (known.SharesColumnWith(type)) {
      known.RefineUnit(type);
      known.place = std::min(known.place, type.place);
      return known.metric;
    }
    if (!IsImported(type.metric)) {
      is_nameless_[static_cast<size_t>(type.metric)] = true;
      return type.metric;
    }
  }
  if (!IsImported(type.metric)) return sum_.types.emplace_back(type).metric;
  if (std::ranges::count(sum_.types, kFirstImported, RankOfMetric) ==
      kMostImported) {
    return absl::OutOfRangeError(
        absl::StrCat("with the profiles before it, it has more than the limit "
                     "of ",
                     kMostImported, " sample types"));
  }
  return static_cast<Metric>(sum_.AddWithOwnMetric(type));
}

void TypeMerger::Finish(Profile& sum) && {
  std::vector<SampleType> types = std::exchange(sum_.types, {});
  std::ranges::sort(types, {}, [](const SampleType& type) {
    return std::tuple(type.place, type.name, type.part, RankOfMetric(type),
                      type.unit);
  });
  NewKinds kinds = UnchangedKinds();
  for (const SampleType& type : types) {
    const auto number = static_cast<size_t>(type.metric);
    if (IsImported(type.metric)) {
      kinds[number] = sum_.AddWithOwnMetric(type);
    } else if (!is_nameless_[number]) {
      sum_.types.push_back(type);
    }
  }
  sum.info.imported = std::move(sum_);
  if (kinds == UnchangedKinds()) return;
  for (Sample sample : std::exchange(sum.samples, {})) {
    sample.kind = kinds[static_cast<size_t>(sample.kind)];
    sum.samples.Append(sample);
  }
}

}  // namespace cairn
