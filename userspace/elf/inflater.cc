#include "userspace/elf/inflater.h"

#include <algorithm>

#include "userspace/base/file.h"

namespace cairn {

Inflater::Inflater(Format format, int fd, FileOffset offset, uint64_t size)
    : fd_(fd), next_(offset), end_(offset + size) {
  if (format == Format::kZstd) {
    zstd_ = ZSTD_createDStream();
  } else {
    inflateInit(&zlib_);
    // The checksum comes at the end, which is seldom reached.
    inflateValidate(&zlib_, 0);
  }
}

Inflater::~Inflater() {
  ZSTD_freeDStream(zstd_);
  inflateEnd(&zlib_);
}

bool Inflater::Fill(absl::Span<char> output) {
  while (!output.empty()) {
    if (input_.empty()) {
      block_ =
          ReadAt(fd_, next_.value(), std::min<uint64_t>(end_ - next_, 1 << 15));
      next_ = next_ + block_.size();
      input_ = block_;
    }
    const size_t before = input_.size() + output.size();
    const bool ok = zstd_ != nullptr ? StepZstd(output) : StepZlib(output);
    if (!ok || input_.size() + output.size() == before) return false;
  }
  return true;
}

bool Inflater::StepZlib(absl::Span<char>& output) {
  zlib_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input_.data()));
  zlib_.avail_in = input_.size();
  zlib_.next_out = reinterpret_cast<Bytef*>(output.data());
  zlib_.avail_out = output.size();
  const int result = inflate(&zlib_, Z_NO_FLUSH);
  input_.remove_prefix(input_.size() - zlib_.avail_in);
  output.remove_prefix(output.size() - zlib_.avail_out);
  return result == Z_OK || result == Z_STREAM_END;
}

bool Inflater::StepZstd(absl::Span<char>& output) {
  ZSTD_inBuffer in{input_.data(), input_.size(), 0};
  ZSTD_outBuffer out{output.data(), output.size(), 0};
  const size_t result = ZSTD_decompressStream(zstd_, &out, &in);
  input_.remove_prefix(in.pos);
  output.remove_prefix(out.pos);
  return ZSTD_isError(result) == 0;
}

}  // namespace cairn
