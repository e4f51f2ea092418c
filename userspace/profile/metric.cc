#include "userspace/profile/metric.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "userspace/base/text.h"

namespace cairn {

absl::string_view MetricName(Metric metric) {
  static constexpr absl::string_view kNames[] = {"cpu", "off-cpu", "wall",
                                                 "calls"};
  return kNames[static_cast<int>(metric)];
}

std::optional<Metric> MetricNamed(absl::string_view name) {
  for (const Metric metric : kMetrics) {
    if (MetricName(metric) == name) return metric;
  }
  return std::nullopt;
}

bool MetricCounts(Metric metric, SampleKind kind) {
  switch (kind) {
    case SampleKind::kCpu:
      return metric == Metric::kCpu || metric == Metric::kWall;
    case SampleKind::kBlocked:
    case SampleKind::kRunnable:
      return metric == Metric::kOffCpu || metric == Metric::kWall;
    case SampleKind::kCall:
      return metric == Metric::kCalls;
  }
  return false;
}

bool HasSamplesOf(const Profile& profile, Metric metric) {
  return std::ranges::any_of(profile.samples, [&](const Sample& sample) {
    return MetricCounts(metric, sample.kind);
  });
}

bool OffersMetric(const Profile& profile, Metric metric) {
  if (metric != Metric::kWall) return HasSamplesOf(profile, metric);
  return HasSamplesOf(profile, Metric::kOffCpu) &&
         (profile.info.event_unit == "nanoseconds" ||
          !HasSamplesOf(profile, Metric::kCpu));
}

Metric DefaultMetric(const Profile& profile) {
  for (const Metric metric : kMetrics) {
    if (HasSamplesOf(profile, metric)) return metric;
  }
  return Metric::kCpu;
}

Measure::Measure(const Profile& profile, std::optional<Metric> metric)
    : metric_(metric ? *metric : DefaultMetric(profile)) {
  if (is_time()) {
    by_weight_ = true;
    amount_per_unit_ = 1000;
  }
  if (metric_ != Metric::kCpu) return;

  uint64_t shortest = UINT64_MAX;
  uint64_t longest = 0;
  uint64_t weight = 0;
  uint64_t count = 0;
  for (const Sample& sample : profile.samples) {
    if (sample.kind != SampleKind::kCpu) continue;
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
      1, profile.info.event_unit == "nanoseconds" ? shortest : weight / count);
}

absl::string_view Measure::unit() const {
  if (is_time()) return "microseconds";
  return metric_ == Metric::kCalls ? "calls" : "samples";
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
  return is_time() ? FormatDuration(amount) : WithCommas(ToUnits(amount));
}

std::string Measure::FormatWithUnit(uint64_t amount) const {
  if (is_time()) return Format(amount);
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

double Percent(uint64_t part, uint64_t whole) {
  return whole == 0
             ? 0
             : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace cairn
