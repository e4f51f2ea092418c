#ifndef CAIRN_USERSPACE_AGENT_PUSH_PUSHER_H_
#define CAIRN_USERSPACE_AGENT_PUSH_PUSHER_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>

#include "userspace/agent/metrics.h"
#include "userspace/agent/push/push_client.h"
#include "userspace/agent/push/push_requests.h"
#include "userspace/agent/store/profile_store.h"
#include "userspace/base/clock.h"

namespace cairn {

struct PusherOptions {
  PushLimits limits;
  // The server refuses what is an hour old by its own clock.
  int64_t oldest_ns = 3590 * kNanosPerSecond;
  int64_t first_pause_ns = 500 * kNanosPerMilli;
  int64_t longest_pause_ns = 30 * kNanosPerSecond;
  // When stopping: for one answer, and for all that is left.
  int64_t last_answer_ns = 4 * kNanosPerSecond;
  int64_t flush_ns = 20 * kNanosPerSecond;
};

// Sends a store's profiles to a Pyroscope server, oldest first, on a thread of
// its own. The thread sleeps until Wake says that there is another profile.
// After a failure that may pass, it tries again after a pause that doubles each
// time. A request that is too large is halved, and one that is rejected is
// dropped. How far pushing has come (a PushMark) is kept in the store, so that
// a retry or a restart goes on from there.
class Pusher {
 public:
  Pusher(PusherOptions options, ProfileStore& store, PushClient client,
         Metrics& metrics, WarningSink say);
  Pusher(const Pusher&) = delete;
  Pusher& operator=(const Pusher&) = delete;
  // Sends what is left, until a request fails or the time is up.
  ~Pusher();

  // Says that the store has another profile.
  void Wake();

 private:
  // One attempt at a profile.
  struct Progress {
    PushRequests& requests;
    PushMark mark;
    // The smallest body that the server has called too large.
    size_t refused_bytes = SIZE_MAX;
  };

  void Run();
  // These return the reply that is worth another try, if there is one.
  std::optional<PushReply> PushAll();
  std::optional<PushReply> PushOne(const ProfileStore::Unpushed& unpushed);
  // `first_sample` is where `piece` begins in the request that the mark is at.
  std::optional<PushReply> PushPiece(Progress& progress,
                                     const PushRequest& piece,
                                     size_t first_sample);
  std::optional<PushReply> PushHalves(Progress& progress,
                                      const PushRequest& piece,
                                      size_t first_sample);
  absl::StatusOr<std::unique_ptr<PushRequests>> RequestsOf(
      const absl::StatusOr<UniqueFd>& file) const;
  void CountDropped(uint64_t profile, const char* cause);
  PushReply Send(const std::string& body) const;
  bool is_out_of_time() const {
    return MonotonicNanos() - options_.flush_ns > stopped_ns_;
  }
  bool is_stopping() const { return stopped_ns_ != INT64_MAX; }
  void SayOnce(const std::string& kind, const std::string& text);

  const PusherOptions options_;
  ProfileStore& store_;
  const PushClient client_;
  Metrics& metrics_;
  const WarningSink say_;
  // Only the pushing thread uses these, so they need no lock.
  std::set<std::string> troubles_;  // Since the last success.
  int64_t pause_ns_ = 0;
  std::optional<uint64_t> last_dropped_;  // A profile's number.

  std::mutex mutex_;
  std::condition_variable changed_;
  bool has_work_ = true;
  std::atomic<int64_t> stopped_ns_ = INT64_MAX;
  std::thread thread_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_PUSH_PUSHER_H_
