#ifndef CAIRN_USERSPACE_AGENT_HTTP_SCRAPES_H_
#define CAIRN_USERSPACE_AGENT_HTTP_SCRAPES_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/profile/merge/merge.h"
#include "userspace/profile/profile.h"

namespace cairn {

// The scrapes that are under way. A scrape is an HTTP request for a profile of
// the next N seconds. All of them share the agent's one stream of samples, and
// do not change when its regular profiles start and end.
//
// Each scrape is a window of time, on the samples' clock. The request's thread
// waits in Collect until the publisher's thread has fed in a profile that
// reaches the window's end. The sampling thread asks NextEndAfter when to send
// one. All windows share one sum of samples, and their answers are made one at
// a time, so memory does not follow their number. Feed and Close are called by
// one thread at a time; the rest is thread-safe.
class Scrapes {
 public:
  static constexpr size_t kMostAtOnce = 8;

  // Turns a scrape's profile into its answer, on the thread that feeds.
  using Encoder = absl::StatusOr<std::string> (*)(Profile&&);

  // Blocks. Fails as ResourceExhausted if too many are under way, Cancelled
  // once `is_abandoned` says so, and DeadlineExceeded if the samples do not
  // come.
  absl::StatusOr<std::string> Collect(
      int64_t duration_ns, Encoder encode,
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
    int64_t start_unix_ns;
    Encoder encode;
    InfoMerger info;  // Of the profiles that it reaches into.
    std::optional<absl::StatusOr<std::string>> answer;  // Needs the lock.
  };
  using Windows = std::vector<std::shared_ptr<Window>>;

  Windows Unanswered();
  // From the sum and from `unsummed`, whose times count as the sum's do.
  void Answer(const Windows& ended, const Profile& unsummed, int64_t now_ns);

  std::mutex mutex_;
  std::condition_variable done_;
  Windows windows_;
  bool is_closed_ = false;
  std::atomic<bool> was_abandoned_ = false;

  // The samples that a window waits for. Each has, for its time, the last start
  // or end of a window before it. So samples add up as far as they can.
  Merger sum_{MergeThreads::kKeepApart};
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_HTTP_SCRAPES_H_
