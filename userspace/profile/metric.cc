#include "userspace/profile/metric.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "userspace/base/text.h"

namespace cairn {

std::optional<Metric> MetricNamed(absl::string_view name) {
  for (const Metric metric : kMetrics) {
    if (MetricName(metric) == name) return metric;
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
  // A program that frees everything has no live samples.
  if (IsOfHeap(metric) && HasSamplesOf(profile, Metric::kAlloc)) return true;
  if (metric != Metric::kWall) return HasSamplesOf(profile, metric);
  return HasSamplesOf(profile, Metric::kOffCpu) &&
         (profile.info.event_is_time() || !HasSamplesOf(profile, Metric::kCpu));
}

Metric DefaultMetric(const Profile& profile) {
  for (const Metric metric : kMetrics) {
    if (HasSamplesOf(profile, metric)) return metric;
  }
  return Metric::kCpu;
}

uint64_t AllocIntervalOf(const ProfileInfo& info) {
  uint64_t interval = 0;
  return absl::SimpleAtoi(info.Get(Property::kAllocInterval), &interval) &&
                 interval > 0
             ? interval
             : kDefaultAllocInterval;
}

Measure::Measure(const Profile& profile, std::optional<Metric> metric)
    : metric_(metric ? *metric : DefaultMetric(profile)) {
  by_weight_ = is_time() || IsOfHeap(metric_);
  if (is_time()) amount_per_unit_ = 1000;
  if (RowOf(metric_).sum != Sum::kSamples) return;

  uint64_t shortest = UINT64_MAX;
  uint64_t longest = 0;
  uint64_t weight = 0;
  uint64_t count = 0;
  for (const Sample& sample : profile.samples) {
    if (!MetricCounts(metric_, sample.kind)) continue;
    if (sample.weight == 0 || sample.count == 0) continue;
    const uint64_t period = sample.weight / sample.count;
    shortest = std::min(shortest, period);
    longest = std::max(longest, period);
    weight += sample.weight;
    count += sample.count;
  }
  if (shortest >= longest || count == 0) return;
  by_weight_ = true;
  // At the highest rate no stack rounds to nothing. A counted event's period
  // is tuned by the kernel from 1 upwards, so there the mean is the measure.
  amount_per_unit_ = std::max<uint64_t>(
      1, profile.info.event_is_time() ? shortest : weight / count);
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
  return is_time() ? FormatDuration(amount) : WithCommas(ToUnits(amount));
}

std::string Measure::FormatWithUnit(uint64_t amount) const {
  if (is_time() || is_bytes()) return Format(amount);
  absl::string_view noun = unit();
  if (ToUnits(amount) == 1) noun.remove_suffix(1);
  return absl::StrCat(Format(amount), " ", noun);
}

std::string FormatDuration(uint64_t nanoseconds) {
  const auto time = static_cast<double>(nanoseconds);
  if (time >= 1e9) return absl::StrFormat("%.2f s", time / 1e9);
  if (time >= 1e6) return absl::StrFormat("%.1f ms", time / 1e6);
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
