#ifndef CAIRN_USERSPACE_TOP_RECENT_SAMPLES_H_
#define CAIRN_USERSPACE_TOP_RECENT_SAMPLES_H_

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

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

// The last few seconds, a named profile for each. Copies share those.
class RecentSamples {
 public:
  explicit RecentSamples(size_t most_seconds) : most_seconds_(most_seconds) {}

  void Add(Profile second);
  bool empty() const { return seconds_.empty(); }

  // "03:10:05  990 samples in 5.00 s, 2.00 CPUs busy, 0 lost", of them all.
  std::string Describe() const;
  // With all their frames, as a raw profile holds them.
  Profile Sum() const;
  // The rest need one. `live` may differ between calls only in its comms and
  // TID. Each second remembers its rows, so that a refresh ranks only the
  // newest.
  Ranking Rank(const LiveView& live, const Grouping& by) const;
  absl::StatusOr<Calls> FindCalls(const LiveView& live,
                                  const CallsQuery& query) const;

 private:
  struct Second {
    Profile profile;
    Filter ranked;
    std::map<Grouping::Kind, Ranking> rankings;

    const Ranking& Rank(const LiveView& live, const Grouping& by);
  };

  size_t most_seconds_;
  std::deque<std::shared_ptr<Second>> seconds_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TOP_RECENT_SAMPLES_H_
