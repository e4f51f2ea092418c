#ifndef CAIRN_USERSPACE_AGENT_STORE_PROFILE_STORE_H_
#define CAIRN_USERSPACE_AGENT_STORE_PROFILE_STORE_H_

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/agent/metrics.h"
#include "userspace/agent/store/profile_folder.h"
#include "userspace/base/errors.h"

namespace cairn {

struct StoreOptions {
  std::string path;
  uint64_t keep_bytes = 0;
  std::vector<const Destination*> destinations;
  // Profiles go once they are pushed, and the folder goes if it ends up empty.
  bool is_only_spool = false;
};

// The agent's folder: the newest profiles that fit a size. It is also the queue
// of what is yet to be pushed. Each destination has a mark. It waits for the
// profiles from there on, and for those earlier ones that have a SentFile: they
// are "set aside". The list of files is kept in memory, so that adding one need
// not read the folder. The publisher's thread adds while the pushers' take.
class ProfileStore {
 public:
  struct Unpushed {
    PushMark mark;     // Has this profile's number.
    std::string sent;  // As last given to SetSent.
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

  std::optional<Unpushed> ReadAtMark(const Destination& destination);
  std::vector<uint64_t> ListSetAside(const Destination& destination);
  // Nothing if the profile has been removed.
  std::optional<Unpushed> Read(const Destination& destination, uint64_t number);
  // Keeps a profile's progress. It is written over the last, so any mix of the
  // two must be true as well.
  void SetSent(const Destination& destination, uint64_t number,
               const std::string& sent);
  // Both move the mark past the profile. SetAside must follow a SetSent.
  void SetAside(const Destination& destination, uint64_t number);
  void Finish(const Destination& destination, uint64_t number);

 private:
  struct Progress {
    PushMark mark;
    std::map<uint64_t, std::string> sent;  // By profile.

    bool Awaits(uint64_t number) const {
      return number >= mark.number || sent.contains(number);
    }
  };
  using Profiles = std::deque<StoredProfile>;

  ProfileStore(StoreOptions options, ProfileFolder folder, Metrics& metrics,
               WarningSink say);
  void LoadProgress(const ProfileFolder::Listing& listing);
  absl::Status Reopen();
  void ForgetRemoved();
  bool DropOldest(absl::string_view cause, uint64_t down_to_bytes);
  void SayTrouble(const std::string& trouble);
  // These need the lock.
  Profiles::iterator FirstFrom(uint64_t number);
  Profiles::iterator Find(uint64_t number);
  Unpushed ToUnpushed(const Progress& progress, const StoredProfile& profile);
  void MoveMarkPast(Progress& progress, uint64_t number);
  bool IsAwaited(uint64_t number) const;
  void Discard(const StoredProfile& profile, absl::string_view cause);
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
  Profiles profiles_;
  uint64_t bytes_ = 0;
  std::map<const Destination*, Progress> progress_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_STORE_PROFILE_STORE_H_
