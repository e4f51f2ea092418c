#include "userspace/profile/coarse_times.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "userspace/base/clock.h"

namespace cairn {
namespace {

// All that a filter can tell samples apart by.
auto FilterKey(const Sample& sample) {
  return std::tuple(sample.thread, sample.stack, sample.kind,
                    sample.stop_reason, sample.waker, sample.waker_stack,
                    sample.waker_stop_reason);
}

struct TimeSpan {
  // A time that divides the step of any chart which covers the span.
  int64_t Grain() const {
    // A few steps more, since rounding shortens the span.
    const uint64_t step = ChartStep((last - first) / (kMostChartSteps + 3));
    // A step of 2 does not divide the next, which is 5.
    return ChartStep(step + 1) % step == 0 ? step : step / 2;
  }

  int64_t first = INT64_MAX;
  int64_t last = 0;
};

}  // namespace

uint64_t ChartStep(uint64_t least_ns) {
  for (uint64_t power = kNanosPerMilli;; power *= 10) {
    for (const uint64_t step : {power, 2 * power, 5 * power}) {
      if (step >= least_ns) return step;
    }
  }
}

void TimeCoarsener::Coarsen(Profile& profile) {
  absl::flat_hash_map<decltype(FilterKey({})), TimeSpan> spans;
  for (const Sample& sample : profile.samples) {
    if (sample.time_ns < 0) continue;
    TimeSpan& span = spans[FilterKey(sample)];
    span = {std::min(span.first, sample.time_ns),
            std::max(span.last, sample.time_ns)};
  }
  for (Sample sample : std::exchange(profile.samples, {})) {
    sample.cpu = kNoCpu;
    if (sample.time_ns >= 0) {
      const int64_t grain = spans[FilterKey(sample)].Grain();
      const int64_t past = sample.time_ns % grain;
      // A wait that reaches into the next grain may lie in two steps.
      if (!IsWait(sample.kind) ||
          std::cmp_less_equal(sample.weight, grain - past)) {
        sample.time_ns -= past;
      }
    }
    profile.AddSample(sample);
  }
  due_at_ = std::max(kFewestWorthIt, size_t{2} * profile.samples.size());
}

}  // namespace cairn
