#ifndef CAIRN_USERSPACE_FORMATS_THREAD_TIMELINES_H_
#define CAIRN_USERSPACE_FORMATS_THREAD_TIMELINES_H_

#include <cstdint>
#include <vector>

#include "userspace/profile/metric.h"
#include "userspace/profile/profile.h"

namespace cairn {

// One thread's samples, for viewers that give each thread a track.
struct ThreadTimeline {
  // With the names that it had in the end. There must be samples.
  const Thread& LastThread(const Profile& profile) const {
    return profile.threads[profile.samples[SampleId(samples.back())].thread];
  }

  std::vector<uint32_t> samples;  // In order of time.
  uint64_t weight = 0;
};

// By sample.
std::vector<uint64_t> AmountsOfSamples(const Profile& profile,
                                       const Measure& measure);

// Heaviest first, without the samples whose weight is 0. A thread that was
// renamed, or went through an exec, stays one thread.
std::vector<ThreadTimeline> SplitByThread(const Profile& profile,
                                          const std::vector<uint64_t>& weights);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_THREAD_TIMELINES_H_
