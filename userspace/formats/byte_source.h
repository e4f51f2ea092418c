#ifndef CAIRN_USERSPACE_FORMATS_BYTE_SOURCE_H_
#define CAIRN_USERSPACE_FORMATS_BYTE_SOURCE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace cairn {

// Buffered input for the readers of profiles. It is read once from front to
// back, so that a pipe will do. The buffer holds what has arrived and is not
// yet consumed, which lets a reader peek ahead, as to tell the format. It
// allocates only for bytes that have arrived, so a false length in a file costs
// no memory.
class ByteSource {
 public:
  // Fills part of a buffer and says how much; 0 is the end.
  using Producer = std::function<absl::StatusOr<size_t>(char*, size_t)>;

  explicit ByteSource(Producer producer) : producer_(std::move(producer)) {}
  // Neither the descriptor nor the bytes are owned.
  static ByteSource FromDescriptor(int fd);
  static ByteSource FromBytes(absl::string_view bytes);

  // The next `size` bytes; fewer at the end or after a failure. The view holds
  // until the next call.
  absl::string_view Peek(size_t size);
  absl::string_view Read(size_t size);

  uint64_t position() const { return position_; }
  // Why the bytes ended early, if they did.
  const absl::Status& status() const { return status_; }

 private:
  Producer producer_;
  std::string buffer_;
  size_t consumed_ = 0;  // Of the buffer.
  uint64_t position_ = 0;
  bool ended_ = false;
  absl::Status status_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_BYTE_SOURCE_H_
