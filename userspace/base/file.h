#ifndef CAIRN_USERSPACE_BASE_FILE_H_
#define CAIRN_USERSPACE_BASE_FILE_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "userspace/base/unique_fd.h"

namespace cairn {

// Opens `path` for reading if it is a regular file. A FIFO or a device is
// refused without being opened, so the call cannot block or have effects.
absl::StatusOr<UniqueFd> OpenRegularFile(const std::string& path);

enum class LastLink { kFollow, kRefuse };

// The same for a path that another process named: neither ".." nor a symlink
// leads out of `root`, a descriptor from OpenDirectory.
absl::StatusOr<UniqueFd> OpenRegularFileIn(
    int root, const std::string& path, LastLink last_link = LastLink::kFollow);

// A descriptor that only stands for the place (O_PATH).
absl::StatusOr<UniqueFd> OpenDirectory(const std::string& path);
absl::StatusOr<UniqueFd> OpenDirectoryIn(int root, const std::string& path);

// Up to `size` bytes from `offset`; fewer where the file ends or fails.
std::string ReadAt(int fd, uint64_t offset, size_t size);

// All of a file that we trust not to block, such as one in /proc.
absl::StatusOr<std::string> ReadFile(const std::string& path);

absl::Status WriteAll(int fd, absl::string_view bytes);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_FILE_H_
