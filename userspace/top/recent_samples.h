#ifndef CAIRN_USERSPACE_TOP_RECENT_SAMPLES_H_
#define CAIRN_USERSPACE_TOP_RECENT_SAMPLES_H_

#include <deque>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "userspace/profile/views/filter.h"
#include "userspace/query/frames/frame_choice.h"
#include "userspace/query/tables/calls.h"
#include "userspace/query/tables/ranking.h"

namespace cairn {

// Which samples are shown, and how.
struct LiveView {
  View view;
  Filter filter;
  FrameChoice frames = FrameChoice::kMixed;
};

// The last few seconds, a named profile for each. Copies share the profiles.
class RecentSamples {
 public:
  explicit RecentSamples(size_t most_seconds) : most_seconds_(most_seconds) {}

  void Add(Profile second);
  bool empty() const { return seconds_.empty(); }

  // "03:10:05  990 samples in 5.0 s, 2.00 CPUs busy, 0 lost", of them all.
  std::string Describe() const;
  // With all their frames, as a raw profile holds them.
  Profile Sum() const;
  Profile SumAsShown(const LiveView& live) const;

 private:
  size_t most_seconds_;
  std::deque<std::shared_ptr<const Profile>> seconds_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TOP_RECENT_SAMPLES_H_
