#ifndef CAIRN_USERSPACE_AGENT_HTTP_SCRAPES_H_
#define CAIRN_USERSPACE_AGENT_HTTP_SCRAPES_H_

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>

#include "absl/status/statusor.h"
#include "userspace/profile/merge/merge.h"
#include "userspace/profile/profile.h"

namespace cairn {

// The scrapes that are under way. A scrape is an HTTP request for a profile of
// the next N seconds. All of them share the agent's one stream of samples, and
// do not change when its regular profiles start and end.
//
// Each scrape is a window of time, on the samples' clock, with the sum of the
// samples that have fallen in it. The request's thread waits in Collect until
// the publisher's thread has fed in a profile that reaches the window's end.
// The sampling thread asks NextEndAfter when to send one. Thread-safe.
class Scrapes {
 public:
  static constexpr size_t kMostAtOnce = 8;

  // Blocks. Fails as ResourceExhausted if too many are under way, Cancelled
  // once `is_abandoned` says so, and DeadlineExceeded if the samples do not
  // come.
  absl::StatusOr<Profile> Collect(int64_t duration_ns,
                                  const std::function<bool()>& is_abandoned);

  // The first end of a scrape after `time_ns`, or INT64_MAX.
  int64_t NextEndAfter(int64_t time_ns);

  // Adds each sample to the windows that it falls in. `profile` is symbolized
  // and has its samples' times. Unless it `is_closed`, it will come again with
  // more samples, so it serves only the scrapes that end in it: the others
  // would count its samples twice.
  void Feed(Profile profile, int64_t start_ns, bool is_closed);

  // Ends each scrape with what it has, and refuses new ones.
  void Close();

 private:
  struct Window {
    int64_t from_ns;
    int64_t to_ns;
    Merger sum{MergeThreads::kKeepApart};
    bool is_done = false;
  };

  std::mutex mutex_;
  std::condition_variable done_;
  std::list<Window> windows_;
  bool is_closed_ = false;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_HTTP_SCRAPES_H_
