#include "userspace/top/recent_samples.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "userspace/base/text.h"
#include "userspace/profile/merge/merge.h"
#include "userspace/profile/views/statistics.h"

namespace cairn {

void RecentSamples::Add(Profile second) {
  seconds_.push_back(std::make_shared<Profile>(std::move(second)));
  if (seconds_.size() > most_seconds_) seconds_.pop_front();
}

std::string RecentSamples::Describe() const {
  uint64_t samples = 0;
  uint64_t busy_ns = 0;
  uint64_t lost = 0;
  int64_t duration_ns = 0;
  for (const auto& second : seconds_) {
    for (const Sample& sample : second->samples) {
      samples += sample.count;
      busy_ns += sample.weight;
    }
    lost += CountLost(second->info);
    duration_ns += second->info.duration_ns;
  }
  const ProfileInfo& last = seconds_.back()->info;
  return absl::StrFormat(
      "%s  %s in %s, %.2f CPUs busy, %s lost",
      absl::FormatTime(
          "%T", absl::FromUnixNanos(last.start_unix_ns + last.duration_ns),
          absl::LocalTimeZone()),
      Counted(samples, "sample", "samples"), FormatDuration(duration_ns),
      Percent(busy_ns, duration_ns) / 100, WithCommas(lost));
}

Profile RecentSamples::Sum() const {
  if (seconds_.size() == 1) return *seconds_[0];
  Merger merger(MergeThreads::kKeepApart);
  // They are of one event, and far from any limit.
  for (const auto& second : seconds_) merger.Add(*second).IgnoreError();
  return std::move(merger).Finish();
}

Profile RecentSamples::SumAsShown(const LiveView& live) const {
  Profile sum = Sum();
  ChooseFrames(live.frames, sum, live.filter.drop_inlined);
  ApplyFilter(live.filter, sum);
  return sum;
}

}  // namespace cairn
