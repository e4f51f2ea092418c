#ifndef CAIRN_USERSPACE_PROFILE_COARSE_TIMES_H_
#define CAIRN_USERSPACE_PROFILE_COARSE_TIMES_H_

#include <cstddef>
#include <cstdint>

#include "userspace/profile/profile.h"

namespace cairn {

// How much of their times samples keep as they are read.
enum class SampleTimes {
  kNone,
  kCoarse,  // Enough for a chart whose steps are those of ChartStep.
  kExact,
};

inline constexpr uint64_t kMostChartSteps = 300;

// The shortest step of a chart over time that is at least `least_ns`: 1, 2 or 5
// milliseconds times a power of ten. Steps begin at multiples of it.
uint64_t ChartStep(uint64_t least_ns);

// Keeps a growing profile's samples from following the length of the recording.
// It rounds times down and drops CPU numbers, so that samples add up, to some
// hundreds for each stack of each thread. It rounds each such stack by the time
// from its own first sample to its last. A filter keeps all of that or none, so
// no sample leaves its step in a chart of whatever the filter keeps.
class TimeCoarsener {
 public:
  // To be called as samples are added. It acts when their number has doubled.
  void Apply(Profile& profile) {
    if (profile.samples.size() >= due_at_) Coarsen(profile);
  }

 private:
  static constexpr size_t kFewestWorthIt = 1 << 16;

  void Coarsen(Profile& profile);

  size_t due_at_ = kFewestWorthIt;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_COARSE_TIMES_H_
