#include "userspace/modules/mapped_file_opener.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "userspace/base/file.h"

namespace cairn {
namespace {

constexpr size_t kMostRootsTried = 32;

std::string LinkPrefix(const ProcView& proc, const MappedFile& file,
                       uint32_t tid) {
  return absl::StrCat(proc.PathOf(tid, "map_files/"),
                      absl::Hex(file.start.value()), "-");
}

// A loader may map a whole file and then parts over it, which moves the end.
std::string FindShortenedLink(const ProcView& proc, const MappedFile& file,
                              uint32_t tid) {
  const std::filesystem::path prefix = LinkPrefix(proc, file, tid);
  std::error_code error;
  for (std::filesystem::directory_iterator link(prefix.parent_path(), error);
       link != std::filesystem::directory_iterator(); link.increment(error)) {
    if (link->path().native().starts_with(prefix.native())) return link->path();
  }
  return "";
}

std::string PathOfDescriptor(int fd) {
  std::error_code error;
  return std::filesystem::read_symlink(absl::StrCat("/proc/self/fd/", fd),
                                       error);
}

uint32_t FileSystemOf(int fd) {
  struct statfs system{};
  fstatfs(fd, &system);
  return system.f_type;
}

// A time in the future comes from another machine's clock, and says nothing.
bool IsAfterMapping(const timespec& time, const MappedFile& file) {
  return ToNanos(time) > file.seen_unix_ns && ToNanos(time) <= UnixNanos();
}

bool WasWrittenSince(const MappedFile& file, const struct stat& status) {
  return ToNanos(status.st_mtim) > file.seen_unix_ns &&
         IsAfterMapping(status.st_ctim, file);
}

// For a file that a link in /proc led to. On overlayfs, older kernels report
// the inode in the layer below, and stat may give another.
bool IsLinkedFile(const MappedFile& file, int fd) {
  struct stat status{};
  if (fstat(fd, &status) != 0 || WasWrittenSince(file, status)) return false;
  return status.st_ino == file.inode ||
         (FileSystemOf(fd) == OVERLAYFS_SUPER_MAGIC &&
          absl::EndsWith(absl::StripSuffix(PathOfDescriptor(fd), " (deleted)"),
                         file.path));
}

// What is at `path`, if it has the mapped inode's number and has not changed in
// any way. A copy that keeps its times has a new ctime all the same.
SharedFd OpenUnchanged(const MappedFile& file, const SharedFd& root,
                       const std::string& path, struct stat& status) {
  if (root == nullptr) return nullptr;
  UniqueFd found = OpenRegularFileIn(root->get(), path).value_or(UniqueFd());
  if (fstat(found.get(), &status) != 0 ||
      IsAfterMapping(status.st_ctim, file)) {
    return nullptr;
  }
  // overlayfs may put the number of a layer in the high bits.
  const bool is_same_inode =
      status.st_ino == file.inode ||
      (static_cast<uint32_t>(status.st_ino ^ file.inode) == 0 &&
       FileSystemOf(found.get()) == OVERLAYFS_SUPER_MAGIC);
  return is_same_inode ? Share(std::move(found)) : nullptr;
}

bool PathLeadsTo(const SharedFd& file, const SharedFd& root,
                 const std::string& path) {
  struct stat wanted{};
  struct stat there{};
  return root != nullptr && fstat(file->get(), &wanted) == 0 &&
         fstat(OpenRegularFileIn(root->get(), path).value_or(UniqueFd()).get(),
               &there) == 0 &&
         StampOf(wanted) == StampOf(there);
}

// `path` without the chroot that /proc puts before it.
std::string PathInChroot(const SharedFd& root, const std::string& path) {
  const std::string chroot = ChrootPath(root);
  return path.starts_with(chroot + "/") ? path.substr(chroot.size()) : path;
}

}  // namespace

std::string ChrootPath(const SharedFd& root) {
  const std::string path = root ? PathOfDescriptor(root->get()) : "";
  return path == "/" ? "" : path;
}

std::string MappedFileOpener::MapFilesLink(const MappedFile& file,
                                           uint32_t tid) const {
  return absl::StrCat(LinkPrefix(proc_, file, tid),
                      absl::Hex(file.end.value()));
}

// Devices are not compared: on overlayfs and btrfs, stat gives another one.
bool IsMappedInode(const MappedFile& file, const struct stat& status) {
  return status.st_ino == file.inode && !WasWrittenSince(file, status);
}

bool IsReportedUniquely(const MappedFile& file, const struct stat& status,
                        int fd) {
  return status.st_dev == file.device ||
         (file.generation != 0 && FileSystemOf(fd) == OVERLAYFS_SUPER_MAGIC);
}

MappedFileOpener::MappedFileOpener(const ProcView& proc, size_t root_budget)
    : proc_(proc),
      roots_(root_budget),
      debug_folders_(root_budget / 4),
      own_root_(roots_.Share(OpenDirectory("/").value_or(UniqueFd()))) {}

SharedFd MappedFileOpener::RootOf(uint32_t tid) {
  return roots_.Share(
      OpenDirectory(proc_.PathOf(tid, "root")).value_or(UniqueFd()));
}

void MappedFileOpener::Locate(const MappedFile& file, ModuleOrigin& origin) {
  origin.path = file.path;
  if (origin.root == nullptr || origin.root == own_root_) return;
  if (!ChrootPath(origin.root).empty() &&
      !PathLeadsTo(origin.file, origin.root, file.path)) {
    origin.path = PathInChroot(origin.root, file.path);
    if (origin.path == file.path &&
        PathLeadsTo(origin.file, own_root_, file.path)) {
      origin.root = own_root_;
      return;
    }
  }
  for (const std::string& path :
       {std::string(kSystemDebugDir),
        origin.path.substr(0, origin.path.rfind('/'))}) {
    if (SharedFd folder = debug_folders_.Share(
            OpenDirectoryIn(origin.root->get(), path).value_or(UniqueFd()))) {
      origin.debug_folders.emplace_back(path, std::move(folder));
    }
  }
}

void MappedFileOpener::Find(
    const MappedFile& file, uint32_t tid,
    absl::FunctionRef<bool(const ModuleOrigin&)> accept) {
  const SharedFd root = RootOf(tid);
  const auto offer_link = [&](const std::string& link) {
    UniqueFd found = OpenRegularFile(link).value_or(UniqueFd());
    return IsLinkedFile(file, found.get()) &&
           accept({Share(std::move(found)), root});
  };
  const auto offer_path = [&](const std::string& path) {
    struct stat status{};
    const SharedFd found = OpenUnchanged(file, root, path, status);
    return found != nullptr && accept({found, root});
  };
  // map_files takes CAP_SYS_ADMIN, which the other ways do not.
  if (offer_link(MapFilesLink(file, tid)) || offer_path(file.path) ||
      offer_path(PathInChroot(root, file.path)) ||
      offer_link(proc_.PathOf(tid, "exe")) ||
      offer_link(FindShortenedLink(proc_, file, tid))) {
    return;
  }
  if (const ModuleOrigin found = FindInAnyRoot(file); found.file != nullptr) {
    accept(found);
  }
}

Problem MappedFileOpener::WhyNotFound(const MappedFile& file, uint32_t tid) {
  absl::StatusOr<UniqueFd> theirs = OpenDirectory(proc_.PathOf(tid, "root"));
  if (!theirs.ok() && !absl::IsNotFound(theirs.status())) {
    return ProblemOfOpening(theirs.status());
  }
  const SharedFd root = theirs.ok() ? Share(*std::move(theirs)) : own_root_;
  if (root == nullptr) return Problem::kUnreadable;
  const std::string path = PathInChroot(root, file.path);
  const absl::Status opened = OpenRegularFileIn(root->get(), path).status();
  if (!opened.ok() && !absl::IsNotFound(opened))
    return ProblemOfOpening(opened);
  struct stat status{};
  return OpenUnchanged(file, root, path, status) ? Problem::kDamaged
                                                 : Problem::kDeleted;
}

// Two containers may each have a file of that path and inode number, so the
// device must match too. Where stat gives another device than the kernel
// reports, a file is taken only if no root has a different one that would do.
ModuleOrigin MappedFileOpener::FindInAnyRoot(const MappedFile& file) {
  std::vector<SharedFd> roots = roots_.Held();
  std::ranges::partition(
      roots, [&](const SharedFd& root) { return root == own_root_; });
  roots.resize(std::min(roots.size(), kMostRootsTried));
  ModuleOrigin likely;
  std::set<std::pair<off_t, int64_t>> sizes_and_times;
  for (const SharedFd& root : roots) {
    struct stat status{};
    const SharedFd found = OpenUnchanged(file, root, file.path, status);
    if (found == nullptr) continue;
    if (status.st_dev == file.device) return {found, root};
    const uint32_t system = FileSystemOf(found->get());
    if (system != OVERLAYFS_SUPER_MAGIC && system != BTRFS_SUPER_MAGIC) {
      continue;
    }
    sizes_and_times.emplace(status.st_size, ToNanos(status.st_mtim));
    if (likely.file == nullptr) likely = {found, root};
  }
  return sizes_and_times.size() == 1 ? likely : ModuleOrigin();
}

}  // namespace cairn
