#include "userspace/agent/store/profile_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "userspace/base/errors.h"
#include "userspace/base/file.h"
#include "userspace/base/output_file.h"

namespace cairn {
namespace {

constexpr char kUnfinishedName[] = ".cairn-agent-writing";
constexpr uint64_t kDiskBlock = 4096;

std::optional<StoredProfile> ParseProfileName(const std::string& name) {
  const std::vector<std::string> parts =
      absl::StrSplit(name, absl::ByAnyChar("-."));
  StoredProfile profile;
  absl::Time start;
  if (parts.size() != 3 || parts[0].size() != 16 ||
      !absl::SimpleAtoi(parts[1], &profile.number)) {
    return std::nullopt;
  }
  // %Y would take all of the date's digits.
  const std::string spaced = parts[0].substr(0, 4) + " " + parts[0].substr(4);
  if (!absl::ParseTime("%Y %m%dT%H%M%SZ", spaced, &start, nullptr)) {
    return std::nullopt;
  }
  profile.start_unix_seconds = absl::ToUnixSeconds(start);
  return profile.name() == name ? std::optional(profile) : std::nullopt;
}

// Adds the file to the listing if it is a mark or a SentFile.
void ListProgress(const std::string& name, ProfileFolder::Listing& listing) {
  std::vector<uint64_t> numbers;
  for (const absl::string_view part : absl::StrSplit(name, '-')) {
    if (uint64_t number = 0; absl::SimpleAtoi(part, &number)) {
      numbers.push_back(number);
    }
  }
  numbers.resize(3);
  for (const Destination* destination : kDestinations) {
    const PushMark mark = {destination, numbers[0], numbers[1], numbers[2]};
    if (mark.name() == name) listing.marks.push_back(mark);
    const SentFile sent = {destination, numbers[0]};
    if (sent.name() == name) listing.sent_files.push_back(sent);
  }
}

}  // namespace

std::string StoredProfile::name() const {
  return absl::StrFormat(
      "%s-%06d.cairn",
      absl::FormatTime("%Y%m%dT%H%M%SZ",
                       absl::FromUnixSeconds(start_unix_seconds),
                       absl::UTCTimeZone()),
      number);
}

std::string PushMark::name() const {
  std::string name =
      absl::StrFormat(".cairn-%s-%d-%d", destination->name, number, requests);
  if (samples > 0) absl::StrAppendFormat(&name, "-%d", samples);
  return name;
}

std::string SentFile::name() const {
  return absl::StrFormat(".cairn-%s-sent-%d", destination->name, number);
}

uint64_t BytesOnDisk(uint64_t size) {
  return (size + kDiskBlock - 1) / kDiskBlock * kDiskBlock;
}

absl::StatusOr<ProfileFolder> ProfileFolder::Open(const std::string& path) {
  const std::string failure = "cannot keep profiles in " + path;
  std::error_code error;
  const bool is_new = std::filesystem::create_directories(path, error);
  if (error)
    return ErrnoError(
        failure, error == std::errc::file_exists ? ENOTDIR : error.value());
  UniqueFd fd(open(path.c_str(), O_DIRECTORY | O_CLOEXEC));
  if (!fd.valid() || faccessat(fd.get(), ".", W_OK, AT_EACCESS) != 0) {
    return ErrnoError(failure);
  }
  if (flock(fd.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return ErrnoError(failure);
    return absl::FailedPreconditionError("another agent is using " + path +
                                         "; give each its own --dir");
  }
  if (is_new) {
    fchmod(fd.get(), S_IRWXU);
    GiveToCallingUser(fd.get());
  }
  ProfileFolder folder(path, std::move(fd));
  folder.Remove(kUnfinishedName);
  return folder;
}

ProfileFolder::Listing ProfileFolder::List() const {
  Listing listing;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path_, error), end;
       !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    struct stat file{};
    if (fstatat(fd_.get(), name.c_str(), &file, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(file.st_mode)) {
      continue;
    }
    if (std::optional<StoredProfile> profile = ParseProfileName(name)) {
      profile->bytes = BytesOnDisk(file.st_size);
      listing.profiles.push_back(*profile);
    } else {
      ListProgress(name, listing);
    }
  }
  std::ranges::sort(listing.profiles, {}, &StoredProfile::number);
  return listing;
}

UniqueFd ProfileFolder::Create(const std::string& name) const {
  UniqueFd file(openat(fd_.get(), name.c_str(),
                       O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file.valid()) GiveToCallingUser(file.get());
  return file;
}

absl::Status ProfileFolder::Write(const std::string& name,
                                  absl::string_view bytes) const {
  const UniqueFd file = Create(kUnfinishedName);
  // Without the sync, a power cut can leave an empty file under a good name.
  if (file.valid() && WriteAll(file.get(), bytes).ok() &&
      fdatasync(file.get()) == 0 &&
      renameat(fd_.get(), kUnfinishedName, fd_.get(), name.c_str()) == 0) {
    return absl::OkStatus();
  }
  const int error = errno;
  Remove(kUnfinishedName);
  absl::Status failure = ErrnoError("cannot write to " + path_, error);
  if (error == ENOENT) return failure;
  return error == ENOSPC || error == EDQUOT
             ? absl::ResourceExhaustedError(failure.message())
             : absl::UnavailableError(failure.message());
}

void ProfileFolder::Overwrite(const std::string& name,
                              absl::string_view bytes) const {
  UniqueFd file(openat(fd_.get(), name.c_str(),
                       O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file.valid()) file = Create(name);
  WriteAll(file.get(), bytes).IgnoreError();
}

absl::StatusOr<UniqueFd> ProfileFolder::Read(const std::string& name) const {
  UniqueFd file(openat(fd_.get(), name.c_str(),
                       O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file.valid()) return ErrnoError(name);
  return file;
}

void ProfileFolder::Remove(const std::string& name) const {
  unlinkat(fd_.get(), name.c_str(), 0);
}

void ProfileFolder::MoveMark(const PushMark& from, const PushMark& to) const {
  if (renameat(fd_.get(), from.name().c_str(), fd_.get(), to.name().c_str()) !=
          0 &&
      errno == ENOENT) {
    Create(to.name());
  }
}

}  // namespace cairn
