#ifndef CAIRN_USERSPACE_AGENT_STORE_PROFILE_FOLDER_H_
#define CAIRN_USERSPACE_AGENT_STORE_PROFILE_FOLDER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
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

// How far pushing has come: the next profile, and its requests that are done.
struct PushMark {
  uint64_t number = 0;
  uint64_t requests = 0;
  // Of the next request, which has had to be split: its samples that are done.
  uint64_t samples = 0;

  // Of an empty file, since a rename works on a full disk and is atomic.
  std::string name() const;
};

// The files of a folder that no other agent uses. It touches only regular files
// that are named as above.
class ProfileFolder {
 public:
  struct Listing {
    std::vector<StoredProfile> profiles;  // Oldest first.
    std::optional<PushMark> mark;
  };

  // Makes the folder if need be, and locks it.
  static absl::StatusOr<ProfileFolder> Open(const std::string& path);

  Listing List() const;
  // Whole or not at all. ResourceExhausted says that the disk is full, and
  // NotFound that the folder was removed.
  absl::Status Write(const std::string& name, absl::string_view bytes) const;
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
