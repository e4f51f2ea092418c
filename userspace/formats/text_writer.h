#ifndef CAIRN_USERSPACE_FORMATS_TEXT_WRITER_H_
#define CAIRN_USERSPACE_FORMATS_TEXT_WRITER_H_

#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "userspace/base/byte_sink.h"

namespace cairn {

// Buffers text and numbers for a ByteSink, to make large writes of small
// pieces. The first failure is kept for Finish, and what follows it is dropped,
// so that a caller checks only once. Only Finish writes out the last of the
// buffer.
class TextWriter {
 public:
  explicit TextWriter(ByteSink& sink) : sink_(sink), buffer_(kBufferSize) {}

  template <typename... Pieces>
  void Write(const Pieces&... pieces) {
    (Put(pieces), ...);
  }

  absl::Status Finish() {
    Flush();
    return status_;
  }

 private:
  static constexpr size_t kBufferSize = 64 << 10;
  static constexpr size_t kLongestNumber = 20;

  void Put(absl::string_view text) {
    if (text.size() > kBufferSize - used_) {
      Flush();
      if (text.size() > kBufferSize) return Send(text);
    }
    if (!text.empty()) std::memcpy(&buffer_[used_], text.data(), text.size());
    used_ += text.size();
  }
  void Put(std::integral auto number) {
    if (kLongestNumber > kBufferSize - used_) Flush();
    char* const start = &buffer_[used_];
    used_ += std::to_chars(start, start + kLongestNumber, number).ptr - start;
  }

  void Flush() {
    Send({buffer_.data(), used_});
    used_ = 0;
  }
  void Send(absl::string_view bytes) {
    if (status_.ok()) status_ = sink_.Write(bytes);
  }

  ByteSink& sink_;
  std::vector<char> buffer_;
  size_t used_ = 0;
  absl::Status status_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_TEXT_WRITER_H_
