#include "userspace/agent/cgroup_labeler.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "userspace/base/file.h"
#include "userspace/base/namespaces.h"
#include "userspace/capture/target/cgroup_tree.h"

namespace cairn {
namespace {

constexpr size_t kMostRecentCgroups = 512;
constexpr int kKernfsHandleType = 0xfe;  // The kernel's FILEID_KERNFS.

bool IsInPrivateCgroupNamespace() {
  return PrivateNamespace(kCgroupNamespace) != 0;
}

// In the host's namespace, /proc tells more than a part of the tree does.
std::string ChooseCgroupMount() {
  const CgroupMounts mounts = FindCgroupMounts();
  return mounts.root.empty() && IsInPrivateCgroupNamespace() ? mounts.part
                                                             : mounts.root;
}

std::optional<std::string> PresentCgroupOf(uint32_t tid) {
  const std::string text =
      ReadFile(absl::StrCat("/proc/", tid, "/cgroup")).value_or("");
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::ConsumePrefix(&line, "0::")) return std::string(line);
  }
  return std::nullopt;
}

// /proc gives paths from the root of the reader's cgroup namespace, and does
// not say where that is. So this looks for the cgroup that lists our own PID.
std::string FindCgroupNamespaceRoot(const std::string& mount_point) {
  const std::string own_path = PresentCgroupOf(getpid()).value_or("");
  const auto is_root = [&](const std::string& folder) {
    return absl::StrContains(
        "\n" + ReadFile(folder + own_path + "/cgroup.procs").value_or(""),
        absl::StrCat("\n", getpid(), "\n"));
  };
  if (!IsInPrivateCgroupNamespace() || is_root(mount_point)) return "";
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(mount_point, error),
       end;
       !error && entry != end; entry.increment(error)) {
    if (entry->is_directory(error) && is_root(entry->path())) {
      return entry->path().string().substr(mount_point.size());
    }
  }
  return "";
}

}  // namespace

absl::Status CheckCgroupLabels() {
  const CgroupMounts mounts = FindCgroupMounts();
  if (!mounts.root.empty()) return absl::OkStatus();
  if (mounts.has_v1 && mounts.part.empty() &&
      PresentCgroupOf(getpid()).value_or("/") == "/") {
    return absl::FailedPreconditionError(
        "only cgroup v1 is mounted, so samples get no unit, container or pod "
        "labels; boot with systemd.unified_cgroup_hierarchy=1");
  }
  if (!IsInPrivateCgroupNamespace()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "cairn is in a private cgroup namespace, so samples from outside it get "
      "no unit, container or pod labels; run the container with "
      "--cgroupns=host, or mount the host's /sys/fs/cgroup in it");
}

CgroupLabeler::CgroupLabeler()
    : mount_point_(ChooseCgroupMount()),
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
  if (!IsPathOf(path, cgroup_id)) path = PathByTask(tid);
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

std::optional<std::string> CgroupLabeler::PathByTask(uint32_t tid) {
  std::optional<std::string> path = PresentCgroupOf(tid);
  if (!path || !mount_.valid()) return path;
  if (!namespace_root_) namespace_root_ = FindCgroupNamespaceRoot(mount_point_);
  const std::string whole =
      std::filesystem::path(*namespace_root_ + *path).lexically_normal();
  return whole == "/" ? whole : std::string(absl::StripSuffix(whole, "/"));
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
