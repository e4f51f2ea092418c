#include "userspace/profile/columns.h"

#include <algorithm>
#include <utility>

#include "absl/strings/strip.h"
#include "userspace/profile/metric.h"

namespace cairn {
namespace {

using Part = SampleType::Part;

// Without its sign, and a time in nanoseconds.
uint64_t StoredValue(const SampleType& type, const Sample& sample,
                     const ProfileInfo& info) {
  if (!MetricCounts(type.metric, sample.kind)) return 0;
  if (type.part == Part::kCount || sample.kind == SampleKind::kFraction) {
    return sample.count;
  }
  // Folded stacks that were merged with a recording are taken to have its rate.
  return sample.weight == 0 && sample.kind == SampleKind::kCpu
             ? sample.count * info.period
             : sample.weight;
}

// A name may hold a slash, as perf's "cpu_core/cycles/" does.
bool IsSpelled(const SampleType& type, absl::string_view spelled) {
  if (!absl::ConsumePrefix(&spelled, type.MetricName())) return false;
  return spelled.empty() ||
         (absl::ConsumePrefix(&spelled, "/") &&
          type.SharesColumnWith({type.name, std::string(spelled)}));
}

// `has(metric)` says whether there are samples of it.
template <typename Has>
bool NeedsColumns(Metric metric, const ProfileInfo& info, Has has) {
  if (info.imported.Find(metric) != nullptr) return false;
  if (metric == Metric::kWall) {
    return has(Metric::kCpu) && has(Metric::kOffCpu) && info.event_is_time() &&
           info.imported.Find(Metric::kOffCpu) == nullptr &&
           !info.imported.HasOwnMetric(RowOf(metric).name);
  }
  // A program that freed everything has no live samples.
  return has(metric) || (IsOfHeap(metric) && has(Metric::kAlloc) &&
                         has(Metric::kAllocObjects) &&
                         info.imported.Find(Metric::kAlloc) == nullptr);
}

void AddOwnTypes(const MetricRow& row, const ProfileInfo& info,
                 bool has_cpu_weights, std::vector<SampleType>& types) {
  if (!row.count_column.empty()) {
    types.push_back(
        {std::string(row.count_column), "count", row.metric, Part::kCount});
  }
  if (row.metric == Metric::kCpu && !has_cpu_weights) return;
  if (row.metric == Metric::kCpu && !info.event_is_time()) {
    types.push_back({info.event, info.event_unit, row.metric});
  } else if (!row.weight_column.empty()) {
    types.push_back({std::string(row.weight_column),
                     std::string(row.weight_unit), row.metric});
  }
}

}  // namespace

int64_t SampleColumn::ValueOf(const Sample& sample,
                              const ProfileInfo& info) const {
  uint64_t sum = 0;
  for (const SampleType& part : parts) {
    const uint64_t value = StoredValue(part, sample, info) / scale;
    sum += part.part == Part::kNegativeWeight ? -value : value;
  }
  return static_cast<int64_t>(sum);
}

std::vector<SampleColumn> ColumnsOf(const ProfileInfo& info,
                                    absl::Span<const Sample> samples,
                                    std::optional<Metric> wanted) {
  const auto has = [&](Metric metric) {
    return std::ranges::any_of(samples, [&](const Sample& sample) {
      return MetricCounts(metric, sample.kind);
    });
  };
  const bool has_cpu_weights =
      info.event != kUnknownEvent &&
      (info.period != 0 || !has(Metric::kCpu) ||
       std::ranges::any_of(samples, [](const Sample& sample) {
         return sample.kind == SampleKind::kCpu && sample.weight != 0;
       }));
  std::vector<SampleType> types;
  for (const MetricRow& row : kMetricRows) {
    if (NeedsColumns(row.metric, info, has) ||
        (row.metric == wanted && info.imported.Find(row.metric) == nullptr)) {
      AddOwnTypes(row, info, has_cpu_weights, types);
    }
  }
  types.insert(types.end(), info.imported.types.begin(),
               info.imported.types.end());
  if (types.empty())
    AddOwnTypes(RowOf(Metric::kCpu), info, has_cpu_weights, types);

  std::vector<SampleColumn> columns;
  for (SampleType& type : types) {
    auto column = std::ranges::find_if(columns, [&](const SampleColumn& known) {
      return known.type.SharesColumnWith(type);
    });
    if (column == columns.end()) column = columns.insert(column, {type});
    column->type.RefineUnit(type);
    column->scale = column->type.Scale();
    column->parts.push_back(std::move(type));
  }
  return columns;
}

std::optional<Metric> KeepColumn(absl::string_view spelled, Profile& profile) {
  for (SampleColumn& column : ColumnsOf(profile)) {
    std::erase_if(column.parts, [&](const SampleType& part) {
      return !IsSpelled(part, spelled);
    });
    if (column.parts.empty()) continue;

    ImportedTypes& imported = profile.info.imported;
    imported.types.clear();
    imported.default_name.clear();
    const SampleKind kind = imported.AddWithOwnMetric(
        {.name = column.type.name,
         .unit = column.type.unit,
         .part = column.parts[0].part == Part::kNegativeWeight
                     ? Part::kNegativeWeight
                     : Part::kWeight});
    for (const Sample& sample : std::exchange(profile.samples, {})) {
      Sample kept = sample;
      kept.kind = kind;
      kept.weight = 0;
      for (const SampleType& part : column.parts) {
        kept.weight += StoredValue(part, sample, profile.info);
      }
      // A count of waits or of calls is no number of samples.
      if (IsWait(sample.kind) || sample.kind == SampleKind::kCall) {
        kept.count = 0;
      }
      if (kept.weight != 0) profile.AddSample(kept);
    }
    return static_cast<Metric>(kind);
  }
  return std::nullopt;
}

}  // namespace cairn
