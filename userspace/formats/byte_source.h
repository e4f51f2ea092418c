#ifndef CAIRN_USERSPACE_FORMATS_BYTE_SOURCE_H_
#define CAIRN_USERSPACE_FORMATS_BYTE_SOURCE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "userspace/base/spill_buffer.h"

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

  // If it decompresses another source, that is `compressed`.
  explicit ByteSource(Producer producer, const ByteSource* compressed = nullptr)
      : producer_(std::move(producer)), compressed_(compressed) {}
  // Neither the descriptor nor the bytes are owned.
  static ByteSource FromDescriptor(int fd);
  static ByteSource FromBytes(absl::string_view bytes);
  static ByteSource FromBuffer(const SpillBuffer& bytes);

  // The next `size` bytes; fewer at the end or after a failure. The view holds
  // until the next call.
  absl::string_view Peek(size_t size);
  absl::string_view Read(size_t size);

  uint64_t position() const { return position_; }
  bool is_decompressed() const { return compressed_ != nullptr; }
  // How much of the file has been read, as it is stored.
  uint64_t stored_position() const {
    return is_decompressed() ? compressed_->position_ : position_;
  }
  // Of a regular file. 0 for any other source.
  uint64_t known_size() const { return known_size_; }
  // Why the bytes ended early, if they did.
  const absl::Status& status() const { return status_; }

 private:
  Producer producer_;
  const ByteSource* compressed_;
  uint64_t known_size_ = 0;
  std::string buffer_;
  size_t consumed_ = 0;  // Of the buffer.
  uint64_t position_ = 0;
  bool ended_ = false;
  absl::Status status_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_BYTE_SOURCE_H_
