#include "userspace/agent/store/profile_store.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "userspace/base/clock.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"

namespace cairn {
namespace {

// On a disk that stays full, some profiles fit the gap that others left.
constexpr int kWritesToRecover = 3;
constexpr off_t kLargestSentFile = 16 << 20;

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
  LoadProgress(listing);
  UpdateGauges();
}

void ProfileStore::LoadProgress(const ProfileFolder::Listing& listing) {
  for (const PushMark& mark : listing.marks) {
    next_number_ = std::max(next_number_, mark.number + mark.is_mid_profile());
  }
  for (const Destination* destination : options_.destinations) {
    const auto found =
        std::ranges::find(listing.marks, destination, &PushMark::destination);
    // Profiles from before this destination was turned on are not sent to it.
    PushMark mark = {destination, next_number_};
    if (options_.is_only_spool && listing.marks.empty()) mark.number = 0;
    if (found != listing.marks.end()) mark = *found;
    progress_[destination].mark = mark;
    folder_.MoveMark(mark, mark);
  }
  for (const SentFile& sent : listing.sent_files) {
    if (Find(sent.number) == profiles_.end()) {
      folder_.Remove(sent.name());
    } else if (progress_.contains(sent.destination)) {
      const absl::StatusOr<UniqueFd> file = folder_.Read(sent.name());
      std::string& bytes = progress_[sent.destination].sent[sent.number];
      if (struct stat size{}; file.ok() && fstat(file->get(), &size) == 0) {
        bytes =
            ReadAt(file->get(), 0, std::min(size.st_size, kLargestSentFile));
      }
    }
  }
  if (!options_.is_only_spool) return;
  std::erase_if(profiles_, [&](const StoredProfile& profile) {
    if (IsAwaited(profile.number)) return false;
    Discard(profile, "");
    return true;
  });
}

ProfileStore::~ProfileStore() {
  if (!options_.is_only_spool || !profiles_.empty()) return;
  for (const PushMark& mark : folder_.List().marks) folder_.Remove(mark.name());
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
  for (const auto& [destination, progress] : progress_) {
    folder_.MoveMark(progress.mark, progress.mark);
  }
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
    Discard(profile, "unreadable");
    return true;
  });
  UpdateGauges();
}

bool ProfileStore::DropOldest(absl::string_view cause, uint64_t down_to_bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes_ <= down_to_bytes) return false;
  metrics_.Add(Figure::kDroppedProfiles, cause);
  Discard(profiles_.front(), "spool_full");
  profiles_.pop_front();
  UpdateGauges();
  return true;
}

// Removes the profile's files. It counts under `cause` wherever it is awaited.
void ProfileStore::Discard(const StoredProfile& profile,
                           absl::string_view cause) {
  folder_.Remove(profile.name());
  bytes_ -= profile.bytes;
  for (auto& [destination, progress] : progress_) {
    if (progress.Awaits(profile.number)) {
      metrics_.Add(destination->dropped_profiles, cause);
    }
    if (progress.sent.erase(profile.number) > 0) {
      folder_.Remove(SentFile{destination, profile.number}.name());
    }
  }
}

ProfileStore::Profiles::iterator ProfileStore::FirstFrom(uint64_t number) {
  return std::ranges::lower_bound(profiles_, number, {},
                                  &StoredProfile::number);
}

ProfileStore::Profiles::iterator ProfileStore::Find(uint64_t number) {
  const auto found = FirstFrom(number);
  return found != profiles_.end() && found->number == number ? found
                                                             : profiles_.end();
}

bool ProfileStore::IsAwaited(uint64_t number) const {
  return std::ranges::any_of(
      progress_, [&](const auto& one) { return one.second.Awaits(number); });
}

ProfileStore::Unpushed ProfileStore::ToUnpushed(const Progress& progress,
                                                const StoredProfile& profile) {
  const PushMark& mark = progress.mark;
  const auto sent = progress.sent.find(profile.number);
  return {profile.number == mark.number
              ? mark
              : PushMark{mark.destination, profile.number},
          sent == progress.sent.end() ? "" : sent->second,
          folder_.Read(profile.name())};
}

std::optional<ProfileStore::Unpushed> ProfileStore::ReadAtMark(
    const Destination& destination) {
  const std::lock_guard lock(mutex_);
  const Progress& progress = progress_.at(&destination);
  const auto profile = FirstFrom(progress.mark.number);
  if (profile == profiles_.end()) return std::nullopt;
  return ToUnpushed(progress, *profile);
}

std::vector<uint64_t> ProfileStore::ListSetAside(
    const Destination& destination) {
  const std::lock_guard lock(mutex_);
  const Progress& progress = progress_.at(&destination);
  std::vector<uint64_t> numbers;
  for (const auto& [number, sent] : progress.sent) {
    if (number < progress.mark.number) numbers.push_back(number);
  }
  return numbers;
}

std::optional<ProfileStore::Unpushed> ProfileStore::Read(
    const Destination& destination, uint64_t number) {
  const std::lock_guard lock(mutex_);
  const auto profile = Find(number);
  if (profile == profiles_.end()) return std::nullopt;
  return ToUnpushed(progress_.at(&destination), *profile);
}

void ProfileStore::SetSent(const Destination& destination, uint64_t number,
                           const std::string& sent) {
  const std::lock_guard lock(mutex_);
  if (Find(number) == profiles_.end()) return;
  progress_.at(&destination).sent[number] = sent;
  folder_.Overwrite(SentFile{&destination, number}.name(), sent);
}

void ProfileStore::SetAside(const Destination& destination, uint64_t number) {
  const std::lock_guard lock(mutex_);
  MoveMarkPast(progress_.at(&destination), number);
}

void ProfileStore::Finish(const Destination& destination, uint64_t number) {
  const std::lock_guard lock(mutex_);
  Progress& progress = progress_.at(&destination);
  // In this order, a crash in between leaves a profile with nothing to send.
  MoveMarkPast(progress, number);
  if (progress.sent.erase(number) > 0) {
    folder_.Remove(SentFile{&destination, number}.name());
  }
  if (const auto profile = Find(number); options_.is_only_spool &&
                                         profile != profiles_.end() &&
                                         !IsAwaited(number)) {
    Discard(*profile, "");
    profiles_.erase(profile);
  }
  UpdateGauges();
}

void ProfileStore::MoveMarkPast(Progress& progress, uint64_t number) {
  if (number < progress.mark.number) return;
  const PushMark next = {progress.mark.destination, number + 1};
  folder_.MoveMark(std::exchange(progress.mark, next), next);
}

void ProfileStore::UpdateGauges() {
  metrics_.Set(Figure::kStoredBytes, bytes_);
  for (const auto& [destination, progress] : progress_) {
    const uint64_t mark = progress.mark.number;
    metrics_.Set(destination->waiting_profiles,
                 profiles_.end() - FirstFrom(mark) +
                     std::distance(progress.sent.begin(),
                                   progress.sent.lower_bound(mark)));
  }
}

}  // namespace cairn
