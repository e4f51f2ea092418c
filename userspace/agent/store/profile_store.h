#ifndef CAIRN_USERSPACE_AGENT_STORE_PROFILE_STORE_H_
#define CAIRN_USERSPACE_AGENT_STORE_PROFILE_STORE_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "userspace/agent/metrics.h"
#include "userspace/agent/store/profile_folder.h"
#include "userspace/base/errors.h"

namespace cairn {

struct StoreOptions {
  std::string path;
  uint64_t keep_bytes = 0;
  bool is_pushed = false;
  // Profiles go once they are pushed, and the folder goes if it ends up empty.
  bool is_only_spool = false;
};

// The agent's folder: the newest profiles that fit a size. It is also the queue
// of what is yet to be pushed, with a mark for how far pushing has come. The
// list of files is kept in memory, so that adding one need not read the folder.
// The publisher's thread adds while the pusher's takes.
class ProfileStore {
 public:
  struct Unpushed {
    PushMark mark;
    absl::StatusOr<UniqueFd> file;
  };

  static absl::StatusOr<std::unique_ptr<ProfileStore>> Open(
      StoreOptions options, Metrics& metrics, WarningSink say);
  ProfileStore(const ProfileStore&) = delete;
  ProfileStore& operator=(const ProfileStore&) = delete;
  ~ProfileStore();

  // Removes the oldest to make room. False, having said why, if it still
  // cannot be written.
  bool Add(absl::string_view raw_profile, int64_t start_unix_ns);

  std::optional<Unpushed> OldestUnpushed();
  void SetMark(PushMark mark);

 private:
  ProfileStore(StoreOptions options, ProfileFolder folder, Metrics& metrics,
               WarningSink say);
  absl::Status Reopen();
  void ForgetRemoved();
  bool DropOldest(absl::string_view cause, uint64_t down_to_bytes);
  void SayTrouble(const std::string& trouble);
  // These need the lock.
  void RemoveFront();
  std::deque<StoredProfile>::iterator FirstUnpushed();
  void UpdateGauges();

  const StoreOptions options_;
  Metrics& metrics_;
  const WarningSink say_;
  // The adding thread's own.
  uint64_t next_number_ = 0;
  std::string trouble_;
  int writes_since_trouble_ = 0;

  std::mutex mutex_;
  ProfileFolder folder_;  // Only the adding thread replaces it.
  std::deque<StoredProfile> profiles_;
  uint64_t bytes_ = 0;
  PushMark mark_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_STORE_PROFILE_STORE_H_
