#ifndef CAIRN_USERSPACE_ELF_FILE_MEMO_H_
#define CAIRN_USERSPACE_ELF_FILE_MEMO_H_

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "userspace/base/clock.h"

namespace cairn {

// Changes when a file is replaced or rewritten, but not when it is renamed or
// deleted.
using FileStamp = std::tuple<dev_t, ino_t, off_t, int64_t>;

inline FileStamp StampOf(const struct stat& status) {
  return {status.st_dev, status.st_ino, status.st_size,
          ToNanos(status.st_mtim)};
}

// A stamp; the inode's time of change, which no copying can preserve; and a
// hash of the file's two ends. The hash is for read-only images, whose times
// may all be 0 and whose device numbers are used again.
using ContentKey = std::tuple<FileStamp, int64_t, size_t>;

// Stays the same only while the content does. Nothing for a file that changed
// so lately that another change could get the same time.
std::optional<ContentKey> KeyOfContent(int fd);

// Remembers a value that is computed from much of a file, such as a hash, for
// as long as the file does not change. Recording, unwinding and naming each
// check a file's identity, and the agent does so for ever. It holds no
// descriptors, and a bounded number of values. Thread-safe.
template <typename Value>
class FileMemo {
 public:
  Value Get(int fd, absl::FunctionRef<Value()> compute) {
    const std::optional<ContentKey> key = KeyOfContent(fd);
    if (!key) return compute();
    std::unique_lock lock(mutex_);
    if (const auto known = values_.find(*key); known != values_.end()) {
      return known->second;
    }
    lock.unlock();
    const Value value = compute();
    lock.lock();
    if (values_.size() == kMostFiles) values_.clear();
    return values_[*key] = value;
  }

 private:
  static constexpr size_t kMostFiles = 1024;

  std::mutex mutex_;
  absl::flat_hash_map<ContentKey, Value> values_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_FILE_MEMO_H_
