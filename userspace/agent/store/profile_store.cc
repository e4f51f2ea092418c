#include "userspace/agent/store/profile_store.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "userspace/base/clock.h"
#include "userspace/base/status_macros.h"

namespace cairn {
namespace {

// On a disk that stays full, some profiles fit the gap that others left.
constexpr int kWritesToRecover = 3;

}  // namespace

absl::StatusOr<std::unique_ptr<ProfileStore>> ProfileStore::Open(
    StoreOptions options, Metrics& metrics, WarningSink say) {
  ASSIGN_OR_RETURN(ProfileFolder folder, ProfileFolder::Open(options.path));
  return std::unique_ptr<ProfileStore>(new ProfileStore(
      std::move(options), std::move(folder), metrics, std::move(say)));
}

ProfileStore::ProfileStore(StoreOptions options, ProfileFolder folder,
                           Metrics& metrics, WarningSink say)
    : options_(std::move(options)),
      metrics_(metrics),
      say_(std::move(say)),
      folder_(std::move(folder)) {
  const ProfileFolder::Listing listing = folder_.List();
  for (const StoredProfile& profile : listing.profiles) {
    profiles_.push_back(profile);
    bytes_ += profile.bytes;
    next_number_ = profile.number + 1;
  }
  // Profiles from before pushing was turned on stay here.
  mark_ = listing.mark.value_or(
      PushMark{options_.is_only_spool ? 0 : next_number_});
  const bool is_mid_profile = mark_.requests > 0 || mark_.samples > 0;
  next_number_ = std::max(next_number_, mark_.number + is_mid_profile);
  if (options_.is_pushed) folder_.MoveMark(mark_, mark_);
  UpdateGauges();
}

ProfileStore::~ProfileStore() {
  if (!options_.is_only_spool || !profiles_.empty()) return;
  folder_.Remove(mark_.name());
  rmdir(options_.path.c_str());
}

bool ProfileStore::Add(absl::string_view raw_profile, int64_t start_unix_ns) {
  const StoredProfile profile = {next_number_++,
                                 start_unix_ns / kNanosPerSecond,
                                 BytesOnDisk(raw_profile.size())};
  ++writes_since_trouble_;
  ForgetRemoved();
  if (profile.bytes > options_.keep_bytes) {
    SayTrouble("one profile is larger than --keep, so only the newest is kept");
  }
  const uint64_t room_for_others =
      options_.keep_bytes - std::min(profile.bytes, options_.keep_bytes);
  while (DropOldest("keep", room_for_others)) {
  }

  absl::Status written = folder_.Write(profile.name(), raw_profile);
  if (absl::IsNotFound(written) && Reopen().ok()) {
    written = folder_.Write(profile.name(), raw_profile);
  }
  const bool was_full = absl::IsResourceExhausted(written);
  while (absl::IsResourceExhausted(written) && DropOldest("disk_full", 0)) {
    written = folder_.Write(profile.name(), raw_profile);
  }
  if (was_full) {
    SayTrouble("the disk that holds " + options_.path +
               " is full; dropping the oldest profiles");
  } else if (!written.ok()) {
    SayTrouble(std::string(written.message()) + "; dropping new profiles");
  } else if (!trouble_.empty() && writes_since_trouble_ >= kWritesToRecover) {
    trouble_.clear();
    say_("recovered: profiles fit in " + options_.path + " again");
  }
  if (!written.ok()) {
    metrics_.Add(Figure::kDroppedProfiles, "write_failed");
    return false;
  }
  const std::lock_guard lock(mutex_);
  profiles_.push_back(profile);
  bytes_ += profile.bytes;
  UpdateGauges();
  return true;
}

void ProfileStore::SayTrouble(const std::string& trouble) {
  writes_since_trouble_ = 0;
  if (std::exchange(trouble_, trouble) != trouble) say_("warning: " + trouble);
}

// After someone removed the folder, and with it every profile.
absl::Status ProfileStore::Reopen() {
  ASSIGN_OR_RETURN(ProfileFolder folder, ProfileFolder::Open(options_.path));
  const std::lock_guard lock(mutex_);
  folder_ = std::move(folder);
  if (options_.is_pushed) folder_.MoveMark(mark_, mark_);
  return absl::OkStatus();
}

// Someone else may remove the folder, its profiles or the older ones. Each of
// those takes the oldest, so the folder is listed only if that one is gone.
void ProfileStore::ForgetRemoved() {
  const std::lock_guard lock(mutex_);
  if (profiles_.empty() ||
      !absl::IsNotFound(folder_.Read(profiles_.front().name()).status())) {
    return;
  }
  const std::vector<StoredProfile> left = folder_.List().profiles;
  std::erase_if(profiles_, [&](const StoredProfile& profile) {
    if (std::ranges::binary_search(left, profile.number, {},
                                   &StoredProfile::number)) {
      return false;
    }
    bytes_ -= profile.bytes;
    if (options_.is_pushed && profile.number >= mark_.number) {
      metrics_.Add(Figure::kUnpushedProfiles, "unreadable");
    }
    return true;
  });
  UpdateGauges();
}

bool ProfileStore::DropOldest(absl::string_view cause, uint64_t down_to_bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes_ <= down_to_bytes) return false;
  metrics_.Add(Figure::kDroppedProfiles, cause);
  if (options_.is_pushed && FirstUnpushed() == profiles_.begin()) {
    metrics_.Add(Figure::kUnpushedProfiles, "spool_full");
  }
  RemoveFront();
  UpdateGauges();
  return true;
}

void ProfileStore::RemoveFront() {
  folder_.Remove(profiles_.front().name());
  bytes_ -= profiles_.front().bytes;
  profiles_.pop_front();
}

std::deque<StoredProfile>::iterator ProfileStore::FirstUnpushed() {
  return std::ranges::lower_bound(profiles_, mark_.number, {},
                                  &StoredProfile::number);
}

std::optional<ProfileStore::Unpushed> ProfileStore::OldestUnpushed() {
  const std::lock_guard lock(mutex_);
  const auto oldest = FirstUnpushed();
  if (oldest == profiles_.end()) return std::nullopt;
  return Unpushed{
      oldest->number == mark_.number ? mark_ : PushMark{oldest->number},
      folder_.Read(oldest->name())};
}

void ProfileStore::SetMark(PushMark mark) {
  const std::lock_guard lock(mutex_);
  folder_.MoveMark(std::exchange(mark_, mark), mark);
  while (options_.is_only_spool && FirstUnpushed() != profiles_.begin()) {
    RemoveFront();
  }
  UpdateGauges();
}

void ProfileStore::UpdateGauges() {
  metrics_.Set(Figure::kStoredBytes, bytes_);
  if (options_.is_pushed) {
    metrics_.Set(Figure::kWaitingProfiles, profiles_.end() - FirstUnpushed());
  }
}

}  // namespace cairn
