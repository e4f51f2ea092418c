#ifndef CAIRN_USERSPACE_ELF_INFLATER_H_
#define CAIRN_USERSPACE_ELF_INFLATER_H_

#include <zlib.h>
#include <zstd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "userspace/base/strong_int.h"

namespace cairn {

// Decompresses parts of a zlib or zstd stream that lies in a file, so that a
// reader pays for a compressed section only as far as it reads.
//
// A stream can be decoded only from its start. So on its first way through a
// zlib stream, this keeps copies of the decoder's state ("checkpoints"), from
// which a part can be read again. zstd's state is too large for that, and its
// parts are best read once and in order.
class Inflater {
 public:
  enum class Format { kZlib, kZstd };

  // `fd` outlives this. The stream has `size` bytes in the file.
  Inflater(Format format, int fd, FileOffset offset, uint64_t size,
           uint64_t inflated_size);
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater();

  // Fills `output` with the inflated bytes from `position` on. False if there
  // are too few. Only with checkpoints may it go backwards.
  bool Read(uint64_t position, absl::Span<char> output);

  bool has_checkpoints() const { return zstd_ == nullptr; }
  // All that it has decoded, with what it skipped and what it did again.
  uint64_t decoded_bytes() const { return decoded_bytes_; }
  uint64_t resident_bytes() const;

 private:
  struct EndZlib {
    void operator()(z_stream* stream) const;
  };
  using Zlib = std::unique_ptr<z_stream, EndZlib>;
  struct Checkpoint {
    Zlib zlib;
    FileOffset next;
  };

  static Zlib Copy(const Zlib& zlib);
  bool Seek(uint64_t position);
  bool Fill(absl::Span<char> output);
  bool StepZlib(absl::Span<char>& output);
  bool StepZstd(absl::Span<char>& output);

  int fd_;
  FileOffset next_;
  FileOffset end_;
  std::string block_;
  absl::string_view input_;
  uint64_t position_ = 0;  // In the inflated bytes.
  uint64_t decoded_bytes_ = 0;
  Zlib zlib_;
  ZSTD_DStream* zstd_ = nullptr;
  uint64_t spacing_;
  std::vector<Checkpoint> checkpoints_;  // At each multiple of `spacing_`.
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_INFLATER_H_
