#include "userspace/base/file.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "userspace/base/errors.h"

namespace cairn {
namespace {

// Turns an O_PATH descriptor into a readable one, once its type is known.
absl::StatusOr<UniqueFd> ReopenIfRegular(UniqueFd place,
                                         const std::string& path) {
  struct stat status{};
  if (!place.valid() || fstat(place.get(), &status) != 0) {
    return ErrnoError(path);
  }
  if (!S_ISREG(status.st_mode)) {
    return absl::FailedPreconditionError(path + ": not a regular file");
  }
  // O_NONBLOCK keeps the owner's lease from holding the open up.
  UniqueFd file(open(absl::StrCat("/proc/self/fd/", place.get()).c_str(),
                     O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file.valid()) return ErrnoError(path);
  return file;
}

UniqueFd PlaceIn(int root, const std::string& path, int flags) {
  open_how how{};
  how.flags = O_PATH | O_CLOEXEC | flags;
  how.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS;
  // A rename anywhere on the system can make one attempt fail with EAGAIN.
  int place = -1;
  for (int attempt = 0; attempt < 8; ++attempt) {
    place = syscall(SYS_openat2, root, path.c_str(), &how, sizeof(how));
    if (place >= 0 || errno != EAGAIN) break;
  }
  return UniqueFd(place);
}

}  // namespace

absl::StatusOr<UniqueFd> OpenRegularFile(const std::string& path) {
  return ReopenIfRegular(UniqueFd(open(path.c_str(), O_PATH | O_CLOEXEC)),
                         path);
}

absl::StatusOr<UniqueFd> OpenRegularFileIn(int root, const std::string& path,
                                           LastLink last_link) {
  const int flags = last_link == LastLink::kRefuse ? O_NOFOLLOW : 0;
  return ReopenIfRegular(PlaceIn(root, path, flags), path);
}

absl::StatusOr<UniqueFd> OpenDirectoryIn(int root, const std::string& path) {
  UniqueFd directory = PlaceIn(root, path, O_DIRECTORY);
  if (!directory.valid()) return ErrnoError(path);
  return directory;
}

absl::StatusOr<UniqueFd> OpenDirectory(const std::string& path) {
  UniqueFd directory(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!directory.valid()) return ErrnoError(path);
  return directory;
}

std::string ReadAt(int fd, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  size_t done = 0;
  while (done < size) {
    const ssize_t got =
        TEMP_FAILURE_RETRY(pread(fd, &bytes[done], size - done, offset + done));
    if (got <= 0) break;
    done += got;
  }
  bytes.resize(done);
  return bytes;
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) return ErrnoError(path);
  std::string bytes;
  char block[1 << 16];
  while (true) {
    const ssize_t got =
        TEMP_FAILURE_RETRY(read(file.get(), block, sizeof(block)));
    if (got < 0) return ErrnoError(path);
    if (got == 0) return bytes;
    bytes.append(block, got);
  }
}

absl::Status WriteAll(int fd, absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t done =
        TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (done < 0) return ErrnoError("write failed");
    bytes.remove_prefix(done);
  }
  return absl::OkStatus();
}

}  // namespace cairn
