#ifndef CAIRN_USERSPACE_MODULES_MAPPED_FILE_OPENER_H_
#define CAIRN_USERSPACE_MODULES_MAPPED_FILE_OPENER_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "userspace/base/proc_view.h"
#include "userspace/base/unique_fd.h"
#include "userspace/modules/binary.h"
#include "userspace/modules/directory_cache.h"

namespace cairn {

// Whether `status` can be that of `file`. An inode's number is reused at once,
// so the file must also be older than its mapping.
bool IsMappedInode(const MappedFile& file, const struct stat& status);

// Whether no other file has the device, inode and generation of `file`, which
// is open as `fd`. btrfs reports the same ones for a file in each snapshot.
bool IsReportedUniquely(const MappedFile& file, const struct stat& status,
                        int fd);

// Where `root` is in its mount namespace if it is a chroot, and otherwise "".
// Paths in /proc/PID/maps begin with this, and those in perf's records do not.
std::string ChrootPath(const SharedFd& root);

// Opens the very file that a process mapped. Its path alone will not do: the
// file may be deleted, replaced or in another mount namespace, and the process
// may be gone. So this tries the links in /proc and the path inside the
// process's root, and checks the inode of what it finds. It keeps the root
// folders that it has seen open, for processes that end before we look. Not
// thread-safe.
class MappedFileOpener {
 public:
  MappedFileOpener(const ProcView& proc, size_t root_budget);

  // The link in /proc that leads to a mapping's very file, while it lasts.
  std::string MapFilesLink(const MappedFile& file, uint32_t tid) const;

  // Offers each file that may be the one until `accept` returns true. `tid` is
  // a thread of the process.
  void Find(const MappedFile& file, uint32_t tid,
            absl::FunctionRef<bool(const ModuleOrigin&)> accept);

  // Why Find has had nothing to offer that was accepted.
  Problem WhyNotFound(const MappedFile& file, uint32_t tid);

  // Null if the thread is gone.
  SharedFd RootOf(uint32_t tid);

  // Fills in origin.path and origin.debug_folders, and corrects origin.root
  // for a file that was mapped before a chroot.
  void Locate(const MappedFile& file, ModuleOrigin& origin);

 private:
  // For a process that is gone, and whose root others may share.
  ModuleOrigin FindInAnyRoot(const MappedFile& file);

  const ProcView& proc_;
  DirectoryCache roots_;
  DirectoryCache debug_folders_;
  SharedFd own_root_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_MODULES_MAPPED_FILE_OPENER_H_
