#ifndef CAIRN_USERSPACE_AGENT_STORE_PROFILE_FOLDER_H_
#define CAIRN_USERSPACE_AGENT_STORE_PROFILE_FOLDER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "userspace/agent/store/destination.h"
#include "userspace/base/unique_fd.h"

namespace cairn {

// A profile that the agent wrote. Its number gives the order, since the clock
// may step back.
struct StoredProfile {
  uint64_t number = 0;
  int64_t start_unix_seconds = 0;
  uint64_t bytes = 0;  // On disk.

  // "20260131T031000Z-000042.cairn".
  std::string name() const;
};

// The first profile that is neither finished nor set aside for a destination.
struct PushMark {
  const Destination* destination = nullptr;
  uint64_t number = 0;
  // Only earlier releases write these: the profile's requests that are done,
  // and the samples of the next one that are.
  uint64_t requests = 0;
  uint64_t samples = 0;

  bool is_mid_profile() const { return requests > 0 || samples > 0; }
  // ".cairn-push-42-0": an empty file, since a rename works on a full disk and
  // is atomic.
  std::string name() const;
};

// A file that says which samples of an unfinished profile were sent.
struct SentFile {
  const Destination* destination = nullptr;
  uint64_t number = 0;

  // ".cairn-push-sent-42".
  std::string name() const;
};

// The files of a folder that no other agent uses. It touches only regular files
// that are named as above.
class ProfileFolder {
 public:
  struct Listing {
    std::vector<StoredProfile> profiles;  // Oldest first.
    std::vector<PushMark> marks;
    std::vector<SentFile> sent_files;
  };

  // Makes the folder if need be, and locks it.
  static absl::StatusOr<ProfileFolder> Open(const std::string& path);

  Listing List() const;
  // Whole or not at all. ResourceExhausted says that the disk is full, and
  // NotFound that the folder was removed.
  absl::Status Write(const std::string& name, absl::string_view bytes) const;
  // In place and without a sync. On a full disk the file may stay empty.
  void Overwrite(const std::string& name, absl::string_view bytes) const;
  absl::StatusOr<UniqueFd> Read(const std::string& name) const;
  void Remove(const std::string& name) const;
  void MoveMark(const PushMark& from, const PushMark& to) const;

 private:
  ProfileFolder(std::string path, UniqueFd fd)
      : path_(std::move(path)), fd_(std::move(fd)) {}
  UniqueFd Create(const std::string& name) const;

  std::string path_;
  UniqueFd fd_;
};

// What a file of that size takes.
uint64_t BytesOnDisk(uint64_t size);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_STORE_PROFILE_FOLDER_H_
