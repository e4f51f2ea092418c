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
std::string MetricName(const ProfileInfo& info, Metric metric);
// Of cairn's own metrics.
std::optional<Metric> MetricNamed(absl::string_view name);

// "cpu|off-cpu|..."
std::string JoinMetricNames(absl::string_view separator);

bool HasSamplesOf(const Profile& profile, Metric metric);
// Whether the profile has all that `metric` is made of.
bool OffersMetric(const Profile& profile, Metric metric);
// All that it does: cairn's own, and then the imported ones.
std::vector<Metric> MetricsOf(const Profile& profile);
// What an imported file says, or else the first that it has samples of.
Metric DefaultMetric(const Profile& profile);

// Waits and allocations end in the same few library functions, whatever the
// program does, so tables count them further out; see
// query/frames/own_frames.h. Another tool's are counted as that tool would.
bool EndsInLibrary(const ProfileInfo& info, SampleKind kind);

inline constexpr uint64_t kDefaultAllocInterval = 512 << 10;
// The mean number of bytes between two sampled allocations. Where a profile
// does not say, the default, which is also Go's and jemalloc's.
uint64_t AllocIntervalOf(const ProfileInfo& info);

// Turns one profile's samples into the numbers that views show: samples for
// cpu, microseconds for off-cpu and wall, bytes for alloc, and the file's own
// unit for an imported type. Views add up exact amounts and divide last.
class Measure {
 public:
  // Without a metric, the profile's default.
  Measure(const Profile& profile, std::optional<Metric> metric);

  Metric metric() const { return metric_; }
  const std::string& name() const { return name_; }
  // Whether amounts are nanoseconds. Those of cpu are, if a file gave CPU time
  // and no number of samples.
  bool is_time() const { return is_time_; }
  bool is_bytes() const { return unit_ == "bytes"; }
  bool has_waits() const { return MetricCounts(metric_, SampleKind::kBlocked); }
  // Whether CPU samples differ in weight, as after a merge of several rates.
  bool mixes_rates() const { return mixes_rates_; }
  // Such as "samples" or "microseconds". Printable.
  absl::string_view unit() const { return unit_; }

  // 0 for a sample of another metric.
  uint64_t AmountOf(const Sample& sample) const {
    if (!MetricCounts(metric_, sample.kind)) return 0;
    if (sample.kind == SampleKind::kFraction) return AmountOfFraction(sample);
    return by_weight_ || (mixes_rates_ && sample.weight != 0)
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

  // "1,234", "7.5", "1.23 s" or "1.23 MB".
  std::string Format(uint64_t amount) const;
  // "1,234 samples", "1.23 s" or "1.23 MB".
  std::string FormatWithUnit(uint64_t amount) const;

 private:
  void SurveyCpuSamples(const Profile& profile);
  uint64_t AmountOfFraction(const Sample& sample) const;

  Metric metric_;
  std::string name_;
  std::string unit_;
  bool is_time_ = false;
  bool by_weight_ = false;
  bool mixes_rates_ = false;
  bool has_fractions_ = false;
  uint64_t amount_per_unit_ = 1;
};

// "1.23 s", "45.6 ms", "789 us" or "12 ns".
std::string FormatDuration(uint64_t nanoseconds);
// "1.23 GB", "45.6 MB", "7.8 kB" or "90 B".
std::string FormatBytes(uint64_t bytes);
// `part` of `whole` in percent, or 0 of nothing.
double Percent(uint64_t part, uint64_t whole);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_METRIC_H_
