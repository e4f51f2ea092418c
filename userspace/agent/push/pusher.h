#ifndef CAIRN_USERSPACE_AGENT_PUSH_PUSHER_H_
#define CAIRN_USERSPACE_AGENT_PUSH_PUSHER_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <thread>

#include "userspace/agent/metrics.h"
#include "userspace/agent/push/sender.h"
#include "userspace/agent/store/profile_store.h"
#include "userspace/base/clock.h"

namespace cairn {

struct PusherOptions {
  PushLimits limits;
  int64_t first_pause_ns = 500 * kNanosPerMilli;
  int64_t longest_pause_ns = 30 * kNanosPerSecond;
  // When stopping: for one answer, and for all that is left.
  int64_t last_answer_ns = 4 * kNanosPerSecond;
  int64_t flush_ns = 20 * kNanosPerSecond;
};

// Sends a store's profiles to one server, oldest first, on a thread of its own.
// The thread sleeps until Wake says that there is another profile, or a pause
// ends. When the server fails, everything pauses, for twice as long each time.
//
// A refusal may be about one series, so the rest of the profile is sent and
// the profile is *set aside*. Those series are then left out of newer profiles
// too, which keeps each in order. Profiles that are set aside are retried in
// *rounds*, with a pause of their own and only while no newer profile is due. A
// series that is refused again sits out the round, so it costs one request a
// round however many profiles it has. A round also pauses after a few refusals
// in a row, and so can take long. Series that are still sampled, the *live*
// ones, therefore go ahead of it, with one try for each new profile.
class Pusher {
 public:
  Pusher(const PushProtocol& protocol, PusherOptions options,
         ProfileStore& store, Connections connections, Metrics& metrics,
         WarningSink say);
  Pusher(const Pusher&) = delete;
  Pusher& operator=(const Pusher&) = delete;
  // Stops, and waits for the thread.
  ~Pusher();

  // Says that the store has another profile.
  void Wake();
  // Has the thread send what is left, until it must pause or the time is up.
  void Stop();

 private:
  struct Pause {
    int64_t length_ns = 0;  // The next one is twice as long.
    int64_t began_ns = 0;
    int64_t end_ns = 0;
  };

  void Run();
  // False if nothing is due.
  bool PushSomething(int64_t now);
  void PushNew(const ProfileStore::Unpushed& unpushed);
  void RetryLive(uint64_t number);
  void RetryInRound(uint64_t number);
  SendOutcome Retry(uint64_t number, SeriesSet& refused,
                    Sender::Patience patience);
  void EndRound();
  std::optional<uint64_t> NextLive() const;
  std::optional<uint64_t> NextInRound() const;
  bool IsLive(size_t series) const;
  bool IsInRound(size_t series) const;
  void Note(uint64_t number, const SendOutcome& outcome);
  void Begin(Pause& pause);
  bool IsOver(const Pause& pause, int64_t now) const;
  // False if the thread is to end.
  bool Sleep(int64_t now, bool was_stopping);
  bool IsOverdue(int64_t sent_ns) const;
  bool is_stopping() const { return stopped_ns_ != INT64_MAX; }

  const Destination& destination_;
  const PusherOptions options_;
  ProfileStore& store_;
  // Only the pushing thread uses these, so they need no lock.
  Sender sender_;
  // The series that wait in each profile that is set aside; none if not known.
  std::map<uint64_t, SeriesSet> set_aside_;
  SeriesSet refused_in_new_;  // In the profile at the store's mark.
  SeriesSet refused_in_round_;
  SeriesSet live_;  // Left out of the newest profile, and not refused since.
  SeriesTimes not_before_ns_;
  Pause server_pause_;
  Pause round_pause_;
  int64_t retry_after_ns_ = 0;  // A time, which holds even when stopping.
  std::minstd_rand random_{static_cast<uint32_t>(UnixNanos())};

  std::mutex mutex_;
  std::condition_variable changed_;
  bool has_news_ = false;
  std::atomic<int64_t> stopped_ns_ = INT64_MAX;
  std::thread thread_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_PUSH_PUSHER_H_
