#ifndef CAIRN_USERSPACE_CAPTURE_RING_BYTES_H_
#define CAIRN_USERSPACE_CAPTURE_RING_BYTES_H_

#include <cstdint>
#include <cstring>
#include <vector>

#include "absl/strings/string_view.h"

namespace cairn {

// Reads records from a ring buffer that it does not own, whose size is a power
// of two. Positions count up for ever, as the kernel's do, and are wrapped
// here. Its only state is room for a copy of a record that straddles the end.
class RingBytes {
 public:
  RingBytes(const char* data, size_t size) : data_(data), size_(size) {}

  size_t size() const { return size_; }
  const char* At(uint64_t position) const {
    return data_ + (position & (size_ - 1));
  }

  // A record that wraps is joined in a buffer, which holds until the next call.
  absl::string_view Record(uint64_t position, size_t size) {
    const size_t until_end = data_ + size_ - At(position);
    if (size <= until_end) return {At(position), size};
    joined_.resize(size / sizeof(uint64_t) + 1);
    char* joined = reinterpret_cast<char*>(joined_.data());
    std::memcpy(joined, At(position), until_end);
    std::memcpy(joined + until_end, data_, size - until_end);
    return {joined, size};
  }

 private:
  const char* data_;
  size_t size_;
  std::vector<uint64_t> joined_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_RING_BYTES_H_
