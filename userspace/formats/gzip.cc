#include "userspace/formats/gzip.h"

#include <zlib.h>

#include <memory>
#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/byte_reader.h"
#include "userspace/base/status_macros.h"
#include "userspace/formats/inflate.h"
#include "userspace/formats/limits.h"

namespace cairn {
namespace {

constexpr int kGzipWindowBits = MAX_WBITS + 16;

void SetBuffers(z_stream& stream, absl::string_view in, char* out,
                size_t out_size) {
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(in.data()));
  stream.avail_in = in.size();
  stream.next_out = reinterpret_cast<Bytef*>(out);
  stream.avail_out = out_size;
}

// Decompresses gzip data as it is read, for Gunzip. The input may be several
// gzip streams ("members") one after another. It keeps zlib's state between
// reads, and counts its output, so that a small file cannot expand without
// bound.
class GzipStream {
 public:
  explicit GzipStream(ByteSource& input) : input_(input) {
    inflateInit2(&stream_, kGzipWindowBits);
  }
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;
  ~GzipStream() { inflateEnd(&stream_); }

  absl::StatusOr<size_t> Produce(char* buffer, size_t size) {
    while (true) {
      const absl::string_view in = input_.Peek(16 << 10);
      RETURN_IF_ERROR(input_.status());
      if (in.empty() && between_members_) return 0;
      SetBuffers(stream_, in, buffer, size);
      const int result = inflate(&stream_, Z_NO_FLUSH);
      input_.Read(in.size() - stream_.avail_in);
      if (result != Z_OK && result != Z_STREAM_END) {
        return absl::DataLossError(
            absl::StrCat("its gzip data is ",
                         result == Z_BUF_ERROR ? "cut short" : "damaged",
                         " at offset ", input_.position()));
      }
      between_members_ = result == Z_STREAM_END;
      if (between_members_) inflateReset(&stream_);

      const size_t made = size - stream_.avail_out;
      produced_ += made;
      if (produced_ > kGrowthAllowanceBytes &&
          produced_ > input_.position() * kMaxGzipRatio) {
        return absl::OutOfRangeError(absl::StrCat(
            "it decompresses to more than the limit of ", kMaxGzipRatio,
            " times its size; if you trust it, gunzip it first"));
      }
      if (made > 0) return made;
    }
  }

 private:
  ByteSource& input_;
  z_stream stream_{};
  bool between_members_ = false;
  uint64_t produced_ = 0;
};

// Most files are small and one gzip stream, and those are faster to decompress
// in one go. Any other, and any that is damaged, is left unread.
std::optional<std::string> GunzipIfSmall(ByteSource& compressed) {
  constexpr size_t kMostCompressed = size_t{1} << 20;
  constexpr size_t kMostPlain = size_t{8} << 20;
  if (compressed.known_size() > kMostCompressed) return std::nullopt;
  const absl::string_view bytes = compressed.Peek(kMostCompressed + 1);
  ByteReader trailer(bytes);
  trailer.Seek(bytes.size() - sizeof(uint32_t));
  const uint32_t size = trailer.U32();
  if (bytes.size() > kMostCompressed || size > kMostPlain ||
      !compressed.status().ok()) {
    return std::nullopt;
  }
  std::string plain(size, '\0');
  if (!InflateGzip(bytes, plain)) return std::nullopt;
  compressed.Read(bytes.size());
  return plain;
}

}  // namespace

ByteSource Gunzip(ByteSource& compressed) {
  if (std::optional<std::string> plain = GunzipIfSmall(compressed)) {
    return ByteSource(
        [plain = *std::move(plain), at = size_t{0}](char* buffer,
                                                    size_t size) mutable {
          size = plain.copy(buffer, size, at);
          at += size;
          return size;
        },
        &compressed);
  }
  return ByteSource(
      [stream = std::make_shared<GzipStream>(compressed)](
          char* buffer, size_t size) { return stream->Produce(buffer, size); },
      &compressed);
}

absl::StatusOr<std::string> Gzip(absl::string_view bytes) {
  constexpr int kLevel = 3;
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  deflateInit2(&stream, kLevel, Z_DEFLATED, kGzipWindowBits, kMemoryLevel,
               Z_DEFAULT_STRATEGY);
  const absl::Cleanup end = [&] { deflateEnd(&stream); };
  std::string out(deflateBound(&stream, bytes.size()), '\0');
  SetBuffers(stream, bytes, out.data(), out.size());
  if (out.size() > UINT32_MAX || deflate(&stream, Z_FINISH) != Z_STREAM_END) {
    return absl::ResourceExhaustedError("the output is too large to compress");
  }
  out.resize(stream.total_out);
  return out;
}

}  // namespace cairn
