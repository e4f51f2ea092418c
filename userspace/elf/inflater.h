#ifndef CAIRN_USERSPACE_ELF_INFLATER_H_
#define CAIRN_USERSPACE_ELF_INFLATER_H_

#include <zlib.h>
#include <zstd.h>

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "userspace/base/strong_int.h"

namespace cairn {

// Decompresses a zlib or zstd stream that lies in a file, a piece at a time and
// only forwards. It keeps the decompressor's state and one block of input
// between calls, so that a reader pays for a compressed section only as far as
// it reads.
class Inflater {
 public:
  enum class Format { kZlib, kZstd };

  // `fd` outlives this.
  Inflater(Format format, int fd, FileOffset offset, uint64_t size);
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater();

  // Fills `output` with the next bytes. False if there are too few.
  bool Fill(absl::Span<char> output);

 private:
  bool StepZlib(absl::Span<char>& output);
  bool StepZstd(absl::Span<char>& output);

  int fd_;
  FileOffset next_;
  FileOffset end_;
  std::string block_;
  absl::string_view input_;
  z_stream zlib_{};
  ZSTD_DStream* zstd_ = nullptr;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_ELF_INFLATER_H_
