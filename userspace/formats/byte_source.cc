#include "userspace/formats/byte_source.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "userspace/base/errors.h"
#include "userspace/base/status_macros.h"

namespace cairn {

ByteSource ByteSource::FromDescriptor(int fd) {
  ByteSource source([fd](char* buffer, size_t size) -> absl::StatusOr<size_t> {
    const ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer, size));
    if (got < 0) return ErrnoError("read failed");
    return got;
  });
  if (struct stat file{}; fstat(fd, &file) == 0 && S_ISREG(file.st_mode)) {
    source.known_size_ = file.st_size;
  }
  return source;
}

ByteSource ByteSource::FromBytes(absl::string_view bytes) {
  return ByteSource([bytes](char* buffer, size_t size) mutable {
    size = bytes.copy(buffer, size);
    bytes.remove_prefix(size);
    return size;
  });
}

ByteSource ByteSource::FromBuffer(const SpillBuffer& bytes) {
  return ByteSource(
      [&bytes, at = uint64_t{0}](
          char* buffer, size_t size) mutable -> absl::StatusOr<size_t> {
        ASSIGN_OR_RETURN(const std::string piece, bytes.Read(at, size));
        at += piece.size();
        return piece.copy(buffer, size);
      });
}

absl::string_view ByteSource::Peek(size_t size) {
  constexpr size_t kLeastRead = 4 << 10;
  constexpr size_t kMostRead = 64 << 10;
  while (buffer_.size() - consumed_ < size && !ended_) {
    buffer_.erase(0, consumed_);
    consumed_ = 0;
    const size_t held = buffer_.size();
    // The more has been read, the more is likely to follow. Of a file, often
    // only the head is wanted, and otherwise all.
    const uint64_t likely =
        position_ == 0 ? 0 : std::max(position_, known_size_);
    const size_t room = std::clamp(std::max<size_t>(size - held, likely),
                                   kLeastRead, kMostRead);
    buffer_.resize(held + room);
    const absl::StatusOr<size_t> got = producer_(&buffer_[held], room);
    status_ = got.status();
    ended_ = got.value_or(0) == 0;
    buffer_.resize(held + got.value_or(0));
  }
  return absl::string_view(buffer_).substr(consumed_, size);
}

absl::string_view ByteSource::Read(size_t size) {
  const absl::string_view bytes = Peek(size);
  consumed_ += bytes.size();
  position_ += bytes.size();
  return bytes;
}

}  // namespace cairn
