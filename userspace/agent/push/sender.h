#ifndef CAIRN_USERSPACE_AGENT_PUSH_SENDER_H_
#define CAIRN_USERSPACE_AGENT_PUSH_SENDER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "userspace/agent/metrics.h"
#include "userspace/agent/push/connections.h"
#include "userspace/agent/push/protocol.h"
#include "userspace/agent/store/profile_store.h"

namespace cairn {

// Series, by a hash of their labels. It means nothing outside this process.
using SeriesSet = absl::flat_hash_set<size_t>;
// When each series that got a Retry-After may be sent again.
using SeriesTimes = absl::flat_hash_map<size_t, int64_t>;

// What came of one attempt at a profile.
struct SendOutcome {
  enum Stop {
    kNone,
    kManyRefused,  // So many series in a row that the server may be down.
    kServerFailed,
  };

  Stop stop = kNone;
  int64_t retry_after_ns = 0;  // Of a server that failed.
  SeriesTimes not_before_ns;
  bool has_accepted = false;
  bool has_trouble = false;
  // If it did not stop: the series that wait still. None if it is finished.
  SeriesSet waiting;
};

// Makes one attempt at what is left of a stored profile: encodes and sends it,
// acts on each answer, keeps the progress in the store, counts and logs. When
// to try which profile is for the Pusher to say. For one thread.
class Sender {
 public:
  // Says whether to give up on a request that was sent at that time.
  using IsOverdue = std::function<bool(int64_t sent_ns)>;
  enum Patience { kTryEverySeries, kStopIfManyAreRefused };

  Sender(const PushProtocol& protocol, const PushLimits& limits,
         Connections connections, IsOverdue is_overdue, ProfileStore& store,
         Metrics& metrics, WarningSink say);

  // The series that the profile has yet to send. It sends none.
  SendOutcome Survey(const ProfileStore::Unpushed& unpushed);
  // Leaves out the series in `refused`, and adds those that the server refuses.
  SendOutcome Send(const ProfileStore::Unpushed& unpushed, SeriesSet& refused,
                   Patience patience);

  // Ends a spell of trouble in the log, so that the next one is shown.
  void SayRecovered();

 private:
  struct Attempt {
    uint64_t number;
    SentSamples sent;
    std::unique_ptr<SplitProfile> split;
    std::deque<PushPart> queue;
    // The smallest part that the server has called too large.
    size_t too_large_bytes = SIZE_MAX;
    Patience patience = kTryEverySeries;
    SendOutcome outcome;
  };

  absl::StatusOr<Profile> Read(const absl::StatusOr<UniqueFd>& file) const;
  Attempt Begin(const ProfileStore::Unpushed& unpushed);
  void Plan(Attempt& attempt, const SeriesSet& refused);
  void AddUnsent(Attempt& attempt, PushPart part);
  std::vector<PushPart> TakeNext(Attempt& attempt, const SeriesSet& refused);
  void SendNext(Attempt& attempt, SeriesSet& refused);
  void Settle(Attempt& attempt, const PushPart& part, const PushReply& reply,
              SeriesSet& refused);
  static void QueueHalves(Attempt& attempt, const PushPart& part);
  SendOutcome End(Attempt attempt);
  void CountDropped(uint64_t profile, const char* cause);
  void SayOnce(const std::string& kind, const std::string& text);

  const PushProtocol& protocol_;
  const Destination& destination_;
  const PushLimits limits_;
  Connections connections_;
  const IsOverdue is_overdue_;
  ProfileStore& store_;
  Metrics& metrics_;
  const WarningSink say_;
  std::set<std::string> troubles_;  // Those that were logged.
  std::set<uint64_t> counted_;      // Unfinished profiles that lost a part.
  int refusals_in_a_row_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_PUSH_SENDER_H_
