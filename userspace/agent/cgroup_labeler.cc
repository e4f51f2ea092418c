#include "userspace/agent/cgroup_labeler.h"

#include <fcntl.h>
#include <mntent.h>
#include <sys/stat.h>

#include <cstring>
#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "userspace/base/file.h"

namespace cairn {
namespace {

constexpr size_t kMostRecentCgroups = 512;
constexpr int kKernfsHandleType = 0xfe;  // The kernel's FILEID_KERNFS.

std::string FindCgroupMount() {
  FILE* mounts = setmntent("/proc/self/mounts", "re");
  if (mounts == nullptr) return "";
  std::string folder;
  while (const mntent* mount = getmntent(mounts)) {
    if (strcmp(mount->mnt_type, "cgroup2") != 0) continue;
    folder = mount->mnt_dir;
    break;
  }
  endmntent(mounts);
  return folder;
}

std::optional<std::string> PresentCgroupOf(uint32_t tid) {
  const std::string text =
      ReadFile(absl::StrCat("/proc/", tid, "/cgroup")).value_or("");
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::ConsumePrefix(&line, "0::")) return std::string(line);
  }
  return std::nullopt;
}

}  // namespace

CgroupLabeler::CgroupLabeler()
    : mount_point_(FindCgroupMount()),
      mount_(open(mount_point_.c_str(), O_DIRECTORY | O_CLOEXEC)) {}

const LabelSet& CgroupLabeler::LabelsOf(uint64_t cgroup_id, uint32_t tid) {
  if (recent_.size() > kMostRecentCgroups) older_ = std::exchange(recent_, {});
  LabelSet& labels = recent_[cgroup_id];
  if (!labels.empty()) return labels;
  if (const auto known = older_.find(cgroup_id);
      known != older_.end() && !known->second.empty()) {
    return labels = known->second;
  }
  std::optional<std::string> path = PathById(cgroup_id);
  if (!IsPathOf(path, cgroup_id)) path = PresentCgroupOf(tid);
  if (IsPathOf(path, cgroup_id)) labels = LabelsOfCgroup(*path);
  return labels;
}

// Needs CAP_DAC_READ_SEARCH.
std::optional<std::string> CgroupLabeler::PathById(uint64_t cgroup_id) const {
  alignas(file_handle) char room[sizeof(file_handle) + sizeof(cgroup_id)] = {};
  auto* handle = reinterpret_cast<file_handle*>(room);
  handle->handle_bytes = sizeof(cgroup_id);
  handle->handle_type = kKernfsHandleType;
  std::memcpy(room + offsetof(file_handle, f_handle), &cgroup_id,
              sizeof(cgroup_id));
  const UniqueFd folder(
      open_by_handle_at(mount_.get(), handle, O_PATH | O_CLOEXEC));
  if (!folder.valid()) return std::nullopt;
  std::error_code error;
  const std::string path = std::filesystem::read_symlink(
      absl::StrCat("/proc/self/fd/", folder.get()), error);
  if (!path.starts_with(mount_point_)) return std::nullopt;
  return path == mount_point_ ? "/" : path.substr(mount_point_.size());
}

// A cgroup's ID is its folder's inode number. Without a cgroup2 mount that
// cannot be checked, so the path from /proc is trusted.
bool CgroupLabeler::IsPathOf(const std::optional<std::string>& path,
                             uint64_t cgroup_id) const {
  if (!path || !mount_.valid()) return path.has_value();
  struct stat folder{};
  return fstatat(mount_.get(), ("." + *path).c_str(), &folder, 0) == 0 &&
         folder.st_ino == cgroup_id;
}

}  // namespace cairn
