#ifndef CAIRN_USERSPACE_PROFILE_METRIC_H_
#define CAIRN_USERSPACE_PROFILE_METRIC_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/sample_kind.h"

namespace cairn {

inline constexpr auto kMetrics = [] {
  std::array<Metric, std::size(kMetricRows)> all{};
  std::ranges::transform(kMetricRows, all.begin(), &MetricRow::metric);
  return all;
}();

// As --metric spells it.
inline absl::string_view MetricName(Metric metric) {
  return RowOf(metric).name;
}
std::optional<Metric> MetricNamed(absl::string_view name);

// "cpu|off-cpu|..."
std::string JoinMetricNames(absl::string_view separator);

bool HasSamplesOf(const Profile& profile, Metric metric);
// Whether the profile has all that `metric` is made of.
bool OffersMetric(const Profile& profile, Metric metric);
// CPU, unless the profile has samples of other kinds alone.
Metric DefaultMetric(const Profile& profile);

inline constexpr uint64_t kDefaultAllocInterval = 512 << 10;
// The mean number of bytes between two sampled allocations. Where a profile
// does not say, the default, which is also Go's and jemalloc's.
uint64_t AllocIntervalOf(const ProfileInfo& info);

// Turns one profile's samples into the numbers that views show: samples for
// cpu, microseconds for off-cpu and wall, bytes for alloc, and so on. Views add
// up exact amounts and divide last.
class Measure {
 public:
  // Without a metric, the profile's default.
  Measure(const Profile& profile, std::optional<Metric> metric);

  Metric metric() const { return metric_; }
  bool is_time() const { return RowOf(metric_).sum == Sum::kTime; }
  bool is_bytes() const { return RowOf(metric_).sum == Sum::kBytes; }
  // Whether CPU samples differ in weight, as after a merge of several rates.
  bool mixes_rates() const {
    return by_weight_ && RowOf(metric_).sum == Sum::kSamples;
  }
  // Such as "samples" or "microseconds".
  absl::string_view unit() const { return RowOf(metric_).unit; }

  // 0 for a sample of another metric.
  uint64_t AmountOf(const Sample& sample) const {
    if (!MetricCounts(metric_, sample.kind)) return 0;
    if (!by_weight_) return sample.count;
    return sample.weight != 0 || !mixes_rates()
               ? sample.weight
               : sample.count * amount_per_unit_;
  }
  uint64_t amount_per_unit() const { return amount_per_unit_; }
  uint64_t ToUnits(uint64_t amount) const {
    return amount / amount_per_unit_ +
           (amount % amount_per_unit_ > (amount_per_unit_ - 1) / 2);
  }
  // Each one's remainder goes to the next, so that the sum is right too.
  std::vector<uint64_t> ToUnits(std::vector<uint64_t> amounts) const;

  // "1,234", "1.23 s" or "1.23 MB".
  std::string Format(uint64_t amount) const;
  // "1,234 samples", "1.23 s" or "1.23 MB".
  std::string FormatWithUnit(uint64_t amount) const;

 private:
  Metric metric_;
  bool by_weight_ = false;
  uint64_t amount_per_unit_ = 1;
};

// "1.23 s", "45.6 ms" or "789 us".
std::string FormatDuration(uint64_t nanoseconds);
// "1.23 GB", "45.6 MB", "7.8 kB" or "90 B".
std::string FormatBytes(uint64_t bytes);
// `part` of `whole` in percent, or 0 of nothing.
double Percent(uint64_t part, uint64_t whole);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_METRIC_H_
