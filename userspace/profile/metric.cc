#include "userspace/profile/metric.h"

#include <algorithm>

#include "absl/numeric/int128.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "userspace/base/text.h"

namespace cairn {

std::string MetricName(const ProfileInfo& info, Metric metric) {
  const SampleType* type = info.imported.Find(metric);
  return IsImported(metric) && type != nullptr
             ? type->MetricName()
             : std::string(RowOf(metric).name);
}

std::optional<Metric> MetricNamed(absl::string_view name) {
  for (const MetricRow& row : kMetricRows) {
    if (row.name == name) return row.metric;
  }
  return std::nullopt;
}

std::string JoinMetricNames(absl::string_view separator) {
  return absl::StrJoin(kMetricRows, separator,
                       [](std::string* out, const MetricRow& row) {
                         absl::StrAppend(out, row.name);
                       });
}

bool HasSamplesOf(const Profile& profile, Metric metric) {
  return std::ranges::any_of(profile.samples, [&](const Sample& sample) {
    return MetricCounts(metric, sample.kind);
  });
}

bool OffersMetric(const Profile& profile, Metric metric) {
  const ImportedTypes& imported = profile.info.imported;
  if (imported.Find(metric) != nullptr) return true;
  // A program that frees everything has no live samples.
  if (IsOfHeap(metric) && HasSamplesOf(profile, Metric::kAlloc) &&
      imported.Find(Metric::kAlloc) == nullptr) {
    return true;
  }
  if (metric != Metric::kWall) return HasSamplesOf(profile, metric);
  return !imported.HasOwnMetric(RowOf(metric).name) &&
         HasSamplesOf(profile, Metric::kOffCpu) &&
         (profile.info.event_is_time() || !HasSamplesOf(profile, Metric::kCpu));
}

std::vector<Metric> MetricsOf(const Profile& profile) {
  std::vector<Metric> metrics;
  for (const Metric metric : kMetrics) {
    if (OffersMetric(profile, metric)) metrics.push_back(metric);
  }
  for (const SampleType& type : profile.info.imported.types) {
    if (IsImported(type.metric)) metrics.push_back(type.metric);
  }
  return metrics;
}

Metric DefaultMetric(const Profile& profile) {
  const ImportedTypes& imported = profile.info.imported;
  for (const SampleType& type : imported.types) {
    if (type.name == imported.default_name) return type.metric;
  }
  for (const Metric metric : kMetrics) {
    if (HasSamplesOf(profile, metric)) return metric;
  }
  return imported.types.empty() ? Metric::kCpu : imported.types[0].metric;
}

bool EndsInLibrary(const ProfileInfo& info, SampleKind kind) {
  if (!IsWait(kind) && !IsOfHeap(kind)) return false;
  // Waits under cairn's own names are the scheduler's, wherever they came from.
  const MetricRow& waits = RowOf(Metric::kOffCpu);
  return std::ranges::none_of(info.imported.types, [&](const SampleType& type) {
    return type.metric != Metric::kWall && MetricCounts(type.metric, kind) &&
           type.name != waits.count_column && type.name != waits.weight_column;
  });
}

uint64_t AllocIntervalOf(const ProfileInfo& info) {
  uint64_t interval =
      info.imported.period_unit == "bytes" ? info.imported.period : 0;
  if (info.traced_allocations() &&
      !absl::SimpleAtoi(info.Get(Property::kAllocInterval), &interval)) {
    interval = 0;
  }
  return interval > 0 ? interval : kDefaultAllocInterval;
}

Measure::Measure(const Profile& profile, std::optional<Metric> metric)
    : metric_(metric ? *metric : DefaultMetric(profile)),
      name_(MetricName(profile.info, metric_)),
      unit_(RowOf(metric_).unit) {
  const Sum sum = RowOf(metric_).sum;
  const SampleType* type = profile.info.imported.Find(metric_);
  by_weight_ = sum != Sum::kSamples && sum != Sum::kCount;
  if (sum == Sum::kSamples) SurveyCpuSamples(profile);
  if (sum == Sum::kImported && type != nullptr) {
    unit_ = type->unit.empty() ? "count" : ToPrintable(type->unit);
    is_time_ = NanosPerUnit(type->unit) != 0;
    amount_per_unit_ = type->Scale();
  } else if (sum == Sum::kTime || is_time_) {
    unit_ = std::string(RowOf(Metric::kWall).unit);
    is_time_ = by_weight_ = true;
    amount_per_unit_ = NanosPerUnit(unit_);
  }
}

void Measure::SurveyCpuSamples(const Profile& profile) {
  const bool is_clock = profile.info.event_is_time();
  uint64_t shortest = UINT64_MAX;
  uint64_t longest = 0;
  uint64_t weight = 0;
  uint64_t count = 0;
  uint64_t most_samples = 0;
  bool has_fractions = false;
  for (const Sample& sample : profile.samples) {
    if (sample.kind == SampleKind::kFraction) {
      has_fractions = true;
      most_samples += sample.weight / kWholeSample + 1;
    }
    if (sample.kind != SampleKind::kCpu) continue;
    most_samples += sample.count;
    if (sample.weight == 0) continue;
    if (sample.count == 0) {
      is_time_ = is_clock;
      continue;
    }
    const uint64_t period = sample.weight / sample.count;
    shortest = std::min(shortest, period);
    longest = std::max(longest, period);
    weight += sample.weight;
    count += sample.count;
  }
  if (is_time_) return;
  // Tools round the period of a rate such as 99 Hz each in their own way.
  mixes_rates_ = count > 0 && longest - shortest > (is_clock ? 1 : 0);
  if (mixes_rates_) {
    // At the highest rate no stack rounds to nothing. A counted event's period
    // is tuned by the kernel from 1 upwards, so there the mean is the measure.
    amount_per_unit_ =
        std::max<uint64_t>(1, is_clock ? shortest : weight / count);
  } else if (has_fractions) {
    // As many decimals as leave room for the total.
    has_fractions_ = true;
    amount_per_unit_ = kWholeSample;
    while (amount_per_unit_ > 1 &&
           most_samples > INT64_MAX / amount_per_unit_) {
      amount_per_unit_ /= 10;
    }
  }
}

uint64_t Measure::AmountOfFraction(const Sample& sample) const {
  return static_cast<uint64_t>(absl::uint128(sample.weight) * amount_per_unit_ /
                               kWholeSample);
}

std::vector<uint64_t> Measure::ToUnits(std::vector<uint64_t> amounts) const {
  if (amount_per_unit_ == 1) return amounts;
  uint64_t sum = 0;
  for (uint64_t& amount : amounts) {
    if (amount == 0) continue;
    const uint64_t units_before = ToUnits(sum);
    sum += amount;
    amount = ToUnits(sum) - units_before;
  }
  return amounts;
}

std::string Measure::Format(uint64_t amount) const {
  if (is_bytes()) return FormatBytes(amount);
  if (is_time()) return FormatDuration(amount);
  const uint64_t rest = amount % amount_per_unit_;
  if (!has_fractions_ || rest == 0) return WithCommas(ToUnits(amount));
  // The leading 1 keeps the zeros after the point, and becomes that point.
  std::string decimals = absl::StrCat(amount_per_unit_ + rest);
  decimals[0] = '.';
  decimals.erase(decimals.find_last_not_of('0') + 1);
  return WithCommas(amount / amount_per_unit_) + decimals;
}

std::string Measure::FormatWithUnit(uint64_t amount) const {
  std::string figure = Format(amount);
  if (is_time() || is_bytes() || unit_ == "count") return figure;
  return absl::StrCat(figure, " ",
                      figure == "1" ? absl::StripSuffix(unit_, "s") : unit());
}

std::string FormatDuration(uint64_t nanoseconds) {
  const auto time = static_cast<double>(nanoseconds);
  if (time >= 1e9) return absl::StrFormat("%.2f s", time / 1e9);
  if (time >= 1e6) return absl::StrFormat("%.1f ms", time / 1e6);
  if (time > 0 && time < 1e3) return absl::StrCat(nanoseconds, " ns");
  return absl::StrFormat("%.0f us", time / 1e3);
}

std::string FormatBytes(uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size >= 1e9) return absl::StrFormat("%.2f GB", size / 1e9);
  if (size >= 1e6) return absl::StrFormat("%.1f MB", size / 1e6);
  if (size >= 1e3) return absl::StrFormat("%.1f kB", size / 1e3);
  return absl::StrCat(bytes, " B");
}

double Percent(uint64_t part, uint64_t whole) {
  return whole == 0
             ? 0
             : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace cairn
