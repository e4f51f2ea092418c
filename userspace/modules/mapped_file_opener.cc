#include "userspace/modules/mapped_file_opener.h"

#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/base/file.h"

namespace cairn {
namespace {

constexpr size_t kMostRootsTried = 32;

std::string LinkPrefix(const MappedFile& file, uint32_t tid) {
  return absl::StrCat("/proc/", tid, "/map_files/",
                      absl::Hex(file.start.value()), "-");
}

// A loader may map a whole file and then parts over it, which moves the end.
std::string FindShortenedLink(const MappedFile& file, uint32_t tid) {
  const std::filesystem::path prefix = LinkPrefix(file, tid);
  std::error_code error;
  for (std::filesystem::directory_iterator link(prefix.parent_path(), error);
       link != std::filesystem::directory_iterator(); link.increment(error)) {
    if (link->path().native().starts_with(prefix.native())) return link->path();
  }
  return "";
}

}  // namespace

std::string MapFilesLink(const MappedFile& file, uint32_t tid) {
  return absl::StrCat(LinkPrefix(file, tid), absl::Hex(file.end.value()));
}

// Devices are not compared: on overlayfs and btrfs, stat gives another one.
bool IsMappedInode(const MappedFile& file, const struct stat& status) {
  return status.st_ino == file.inode &&
         (ToNanos(status.st_mtim) <= file.seen_unix_ns ||
          ToNanos(status.st_ctim) <= file.seen_unix_ns);
}

MappedFileOpener::MappedFileOpener(size_t root_budget)
    : roots_(root_budget),
      debug_folders_(root_budget / 4),
      own_root_(roots_.Share(OpenDirectory("/").value_or(UniqueFd()))) {}

SharedFd MappedFileOpener::RootOf(uint32_t tid) {
  return roots_.Share(
      OpenDirectory(absl::StrCat("/proc/", tid, "/root")).value_or(UniqueFd()));
}

void MappedFileOpener::HoldDebugFolders(const MappedFile& file,
                                        ModuleOrigin& origin) {
  if (origin.root == nullptr || origin.root == own_root_) return;
  for (const std::string& path : {std::string(kSystemDebugDir),
                                  file.path.substr(0, file.path.rfind('/'))}) {
    if (SharedFd folder = debug_folders_.Share(
            OpenDirectoryIn(origin.root->get(), path).value_or(UniqueFd()))) {
      origin.debug_folders.emplace_back(path, std::move(folder));
    }
  }
}

void MappedFileOpener::Find(
    const MappedFile& file, uint32_t tid,
    absl::FunctionRef<bool(const ModuleOrigin&)> accept) {
  const auto offer = [&](absl::StatusOr<UniqueFd> found, const SharedFd& root,
                         bool by_path) {
    struct stat status{};
    if (!found.ok() || fstat(found->get(), &status) != 0) return false;
    // A copy that keeps its times has a new ctime all the same.
    if (file.build_id.empty() &&
        (!IsMappedInode(file, status) ||
         (by_path && ToNanos(status.st_ctim) > file.seen_unix_ns))) {
      return false;
    }
    return accept({Share(*std::move(found)), root});
  };
  const auto offer_in = [&](const SharedFd& root) {
    return root != nullptr &&
           offer(OpenRegularFileIn(root->get(), file.path), root, true);
  };

  // map_files takes CAP_SYS_ADMIN, which the other two ways do not.
  const SharedFd root = RootOf(tid);
  if (offer(OpenRegularFile(MapFilesLink(file, tid)), root, false) ||
      offer_in(root) ||
      offer(OpenRegularFile(absl::StrCat("/proc/", tid, "/exe")), root,
            false) ||
      offer(OpenRegularFile(FindShortenedLink(file, tid)), root, false) ||
      offer_in(own_root_)) {
    return;
  }
  // A short process in a container shared its root with others. Only a build ID
  // tells its file from another container's.
  if (file.build_id.empty()) return;
  size_t tried = 0;
  for (const SharedFd& other : roots_.Held()) {
    if (++tried > kMostRootsTried || offer_in(other)) return;
  }
}

}  // namespace cairn
