#ifndef CAIRN_USERSPACE_BASE_BYTE_WRITER_H_
#define CAIRN_USERSPACE_BASE_BYTE_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "absl/strings/string_view.h"

namespace cairn {

// Builds little-endian bytes in memory.
class ByteWriter {
 public:
  const std::string& bytes() const { return bytes_; }
  size_t size() const { return bytes_.size(); }
  void Clear() { bytes_.clear(); }

  void Bytes(absl::string_view bytes) {
    bytes_.append(bytes.data(), bytes.size());
  }
  template <typename T>
    requires std::has_unique_object_representations_v<T>
  void Write(const T& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }
  void U8(uint8_t value) { bytes_.push_back(static_cast<char>(value)); }
  void U16(uint16_t value) { Write(value); }
  void U32(uint32_t value) { Write(value); }
  void U64(uint64_t value) { Write(value); }
  void Uleb128(uint64_t value) {
    for (; value >= 0x80; value >>= 7) U8(value | 0x80);
    U8(value);
  }
  void PadTo8() { bytes_.append(-size() % 8, '\0'); }

 private:
  std::string bytes_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_BYTE_WRITER_H_
