#include "userspace/elf/file_memo.h"

#include "absl/hash/hash.h"
#include "userspace/base/file.h"

namespace cairn {

std::optional<ContentKey> KeyOfContent(int fd) {
  constexpr off_t kEndBytes = 4096;
  // A smaller file is quick to read again, and would push out the large ones.
  constexpr off_t kLeastBytes = 256 << 10;
  struct stat status{};
  if (fstat(fd, &status) != 0 || status.st_size < kLeastBytes) {
    return std::nullopt;
  }
  // Times move with the kernel's tick, or in steps of up to two seconds on a
  // file system that keeps no fractions.
  const int64_t step_ns =
      status.st_ctim.tv_nsec == 0 ? 2 * kNanosPerSecond : 20 * kNanosPerMilli;
  const int64_t changed_ns = ToNanos(status.st_ctim);
  if (changed_ns > UnixNanos() - step_ns) return std::nullopt;
  return ContentKey(
      StampOf(status), changed_ns,
      absl::HashOf(ReadAt(fd, 0, kEndBytes),
                   ReadAt(fd, status.st_size - kEndBytes, kEndBytes)));
}

}  // namespace cairn
