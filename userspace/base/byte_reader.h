#ifndef CAIRN_USERSPACE_BASE_BYTE_READER_H_
#define CAIRN_USERSPACE_BASE_BYTE_READER_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "absl/strings/string_view.h"

namespace cairn {

static_assert(std::endian::native == std::endian::little);

// Reads little-endian values from untrusted bytes that it does not own. A read
// past the end yields zeros and clears ok() for good, so that a caller may
// check once after several reads.
class ByteReader {
 public:
  explicit ByteReader(absl::string_view bytes) : bytes_(bytes) {}

  bool ok() const { return ok_; }
  size_t position() const { return position_; }
  size_t remaining() const { return bytes_.size() - position_; }
  bool empty() const { return remaining() == 0; }

  void Fail() {
    ok_ = false;
    position_ = bytes_.size();
  }

  absl::string_view Bytes(uint64_t size) {
    if (size > remaining()) {
      Fail();
      return {};
    }
    position_ += size;
    return {bytes_.data() + position_ - size, size};
  }
  void Skip(uint64_t size) { Bytes(size); }
  void Seek(uint64_t position) {
    if (!ok_ || position > bytes_.size()) return Fail();
    position_ = position;
  }

  template <typename T>
    requires std::is_trivially_copyable_v<T>
  T Read() {
    T value{};
    const absl::string_view bytes = Bytes(sizeof(T));
    if (!bytes.empty()) std::memcpy(&value, bytes.data(), sizeof(T));
    return value;
  }
  uint8_t U8() { return Read<uint8_t>(); }
  uint16_t U16() { return Read<uint16_t>(); }
  uint32_t U32() { return Read<uint32_t>(); }
  uint64_t U64() { return Read<uint64_t>(); }

  uint64_t Uleb128() {
    if (!empty() && static_cast<uint8_t>(bytes_[position_]) < 0x80) {
      return bytes_[position_++];
    }
    int bits = 0;
    return Leb128(bits);
  }
  int64_t Sleb128() {
    int bits = 0;
    const uint64_t value = Leb128(bits);
    const int unused = bits < 64 && ok_ ? 64 - bits : 0;
    return static_cast<int64_t>(value << unused) >> unused;
  }

  // The bytes before the next NUL, which is consumed too.
  absl::string_view CString() {
    const size_t end = bytes_.find('\0', position_);
    if (end == absl::string_view::npos) {
      Fail();
      return {};
    }
    const absl::string_view text = Bytes(end - position_);
    Skip(1);
    return text;
  }

 private:
  uint64_t Leb128(int& bits) {
    uint64_t value = 0;
    for (size_t at = position_; bits < 64 && at < bytes_.size();) {
      const uint8_t byte = bytes_[at++];
      value |= static_cast<uint64_t>(byte & 0x7f) << bits;
      bits += 7;
      if (byte >= 0x80) continue;
      position_ = at;
      return value;
    }
    Fail();
    return 0;
  }

  absl::string_view bytes_;
  size_t position_ = 0;
  bool ok_ = true;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_BYTE_READER_H_
