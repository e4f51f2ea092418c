#include "userspace/elf/inflater.h"

#include <algorithm>

#include "userspace/base/file.h"

namespace cairn {
namespace {

constexpr uint64_t kCheckpointBytes = 40 << 10;  // Mostly zlib's window.
constexpr uint64_t kMostCheckpoints = 256;
constexpr uint64_t kLeastSpacing = 384 << 10;

}  // namespace

Inflater::Inflater(Format format, int fd, FileOffset offset, uint64_t size,
                   uint64_t inflated_size)
    : fd_(fd),
      next_(offset),
      end_(offset + size),
      spacing_(std::max(kLeastSpacing, inflated_size / kMostCheckpoints)) {
  if (format == Format::kZstd) {
    zstd_ = ZSTD_createDStream();
    return;
  }
  zlib_.reset(new z_stream{});
  inflateInit(zlib_.get());
  // The checksum comes at the end, which is seldom reached.
  inflateValidate(zlib_.get(), 0);
}

Inflater::~Inflater() { ZSTD_freeDStream(zstd_); }

void Inflater::EndZlib::operator()(z_stream* stream) const {
  inflateEnd(stream);
  delete stream;
}

// If this fails for lack of memory, so does inflating from the copy.
Inflater::Zlib Inflater::Copy(const Zlib& zlib) {
  Zlib copy(new z_stream{});
  inflateCopy(copy.get(), zlib.get());
  return copy;
}

uint64_t Inflater::resident_bytes() const {
  return checkpoints_.size() * kCheckpointBytes + ZSTD_sizeof_DStream(zstd_);
}

bool Inflater::Read(uint64_t position, absl::Span<char> output) {
  return Seek(position) && Fill(output);
}

bool Inflater::Seek(uint64_t position) {
  if (!checkpoints_.empty()) {
    const uint64_t last =
        std::min(position / spacing_, checkpoints_.size() - 1);
    if (position < position_ || last * spacing_ > position_) {
      zlib_ = Copy(checkpoints_[last].zlib);
      next_ = checkpoints_[last].next;
      input_ = {};
      position_ = last * spacing_;
    }
  }
  std::string skipped;
  while (position_ < position) {
    skipped.resize(std::min<uint64_t>(position - position_, 128 << 10));
    if (!Fill(absl::MakeSpan(skipped))) return false;
  }
  return position_ == position;
}

bool Inflater::Fill(absl::Span<char> output) {
  while (!output.empty()) {
    if (has_checkpoints() && position_ == checkpoints_.size() * spacing_) {
      checkpoints_.push_back({Copy(zlib_), next_ - input_.size()});
    }
    if (input_.empty()) {
      block_ =
          ReadAt(fd_, next_.value(), std::min<uint64_t>(end_ - next_, 1 << 15));
      next_ = next_ + block_.size();
      input_ = block_;
    }
    absl::Span<char> room = output.subspan(0, spacing_ - position_ % spacing_);
    const size_t input_before = input_.size();
    if (!(zstd_ != nullptr ? StepZstd(room) : StepZlib(room))) return false;
    const size_t made = room.data() - output.data();
    if (made == 0 && input_.size() == input_before) return false;
    output.remove_prefix(made);
    position_ += made;
    decoded_bytes_ += made;
  }
  return true;
}

bool Inflater::StepZlib(absl::Span<char>& output) {
  z_stream& zlib = *zlib_;
  zlib.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input_.data()));
  zlib.avail_in = input_.size();
  zlib.next_out = reinterpret_cast<Bytef*>(output.data());
  zlib.avail_out = output.size();
  const int result = inflate(&zlib, Z_NO_FLUSH);
  input_.remove_prefix(input_.size() - zlib.avail_in);
  output.remove_prefix(output.size() - zlib.avail_out);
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
