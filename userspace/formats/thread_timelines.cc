#include "userspace/formats/thread_timelines.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace cairn {

std::vector<uint64_t> AmountsOfSamples(const Profile& profile,
                                       const Measure& measure) {
  std::vector<uint64_t> amounts;
  amounts.reserve(profile.samples.size());
  for (const Sample& sample : profile.samples) {
    amounts.push_back(measure.AmountOf(sample));
  }
  return amounts;
}

std::vector<ThreadTimeline> SplitByThread(
    const Profile& profile, const std::vector<uint64_t>& weights) {
  std::map<std::tuple<uint32_t, uint32_t, ThreadId>, ThreadTimeline> by_thread;
  for (uint32_t i = 0; i < weights.size(); ++i) {
    if (weights[i] == 0) continue;
    const ThreadId id = profile.samples[SampleId(i)].thread;
    const Thread& thread = profile.threads[id];
    ThreadTimeline& timeline =
        by_thread[{thread.pid, thread.tid, thread.tid == 0 ? id : ThreadId()}];
    timeline.samples.push_back(i);
    timeline.weight += weights[i];
  }
  std::vector<ThreadTimeline> timelines;
  for (auto& [key, timeline] : by_thread) {
    std::ranges::sort(timeline.samples, {}, [&](uint32_t i) {
      return std::pair(profile.samples[SampleId(i)].time_ns, i);
    });
    timelines.push_back(std::move(timeline));
  }
  std::ranges::sort(timelines, {}, [](const ThreadTimeline& timeline) {
    return std::pair(~timeline.weight, timeline.samples[0]);
  });
  return timelines;
}

}  // namespace cairn
