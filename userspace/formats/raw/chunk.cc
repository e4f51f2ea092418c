#include "userspace/formats/raw/chunk.h"

#include <libdeflate.h>

#include <memory>

#include "absl/strings/str_cat.h"
#include "userspace/base/byte_reader.h"
#include "userspace/base/status_macros.h"
#include "userspace/formats/inflate.h"

namespace cairn::raw {
namespace {

enum class Encoding : uint16_t { kStored = 0, kZlib = 1 };

// Bounds what a small file can make a reader do.
constexpr size_t kMaxInflation = 100;
static_assert(kMaxInflation <= kMaxTableRatio);

struct ChunkHeader {
  ChunkKind kind;
  Encoding encoding;
  uint32_t size;
  uint32_t body_checksum;
};

uint32_t Crc32(uint32_t before, absl::string_view bytes) {
  if (bytes.empty()) return before;
  return libdeflate_crc32(before, bytes.data(), bytes.size());
}

// Both kinds of header end with the checksum of their other bytes.
void SealHeader(ByteWriter& out) {
  out.U32(Crc32(
      0,
      absl::string_view(out.bytes()).substr(out.size() - (kHeaderBytes - 4))));
}

bool IsSealed(absl::string_view header) {
  ByteReader reader(header);
  const uint32_t checksum = Crc32(0, reader.Bytes(kHeaderBytes - 4));
  return reader.U32() == checksum && reader.ok();
}

std::optional<ByteWriter> Deflate(absl::string_view payload) {
  constexpr size_t kWorthTrying = 96;
  constexpr int kLevel = 1;  // The recorder writes as it samples.
  if (payload.size() < kWorthTrying) return std::nullopt;
  const std::unique_ptr<libdeflate_compressor,
                        decltype(&libdeflate_free_compressor)>
      compressor(libdeflate_alloc_compressor(kLevel),
                 libdeflate_free_compressor);
  if (compressor == nullptr) return std::nullopt;
  std::string stream(payload.size() - 8, '\0');
  // 0 if it does not fit.
  const size_t size =
      libdeflate_zlib_compress(compressor.get(), payload.data(), payload.size(),
                               stream.data(), stream.size());
  if (payload.size() > size * kMaxInflation) return std::nullopt;
  ByteWriter body;
  body.U32(payload.size());
  body.Bytes({stream.data(), size});
  return body;
}

bool Inflate(absl::string_view body, std::string& payload) {
  ByteReader reader(body);
  const size_t size = reader.U32();
  if (size > kMaxChunkBytes || size > body.size() * kMaxInflation) return false;
  payload.resize(size);
  return InflateZlib(reader.Bytes(reader.remaining()), payload);
}

}  // namespace

ChunkWriter::ChunkWriter() {
  pending_.Bytes(kMagic);
  pending_.U32(kVersion);
  SealHeader(pending_);
}

void ChunkWriter::Add(ChunkKind kind, absl::string_view payload) {
  if (payload.size() > kMaxChunkBytes) {
    status_ = absl::OutOfRangeError("a name or label is over 64 MiB long");
    return;
  }
  // Build IDs stay aligned in the file, where any tool can search for them.
  std::optional<ByteWriter> body =
      kind == ChunkKind::kModules ? std::nullopt : Deflate(payload);
  const Encoding encoding = body ? Encoding::kZlib : Encoding::kStored;
  if (!body) body.emplace().Bytes(payload);
  const uint32_t size = body->size();
  body->PadTo8();
  checksum_ = Crc32(checksum_, body->bytes());
  pending_.Write(ChunkHeader{kind, encoding, size, checksum_});
  SealHeader(pending_);
  pending_.Bytes(body->bytes());
}

absl::StatusOr<std::string> ChunkWriter::Take() {
  RETURN_IF_ERROR(status_);
  std::string bytes = pending_.bytes();
  pending_.Clear();
  return bytes;
}

absl::Status ChunkReader::ReadFileHeader() {
  const absl::string_view header = source_.Read(kHeaderBytes);
  RETURN_IF_ERROR(source_.status());
  if (header.size() < kHeaderBytes) {
    return absl::DataLossError(
        absl::StrCat("cut short at offset ", header.size(), ", in its header"));
  }
  ByteReader reader(header);
  const bool has_magic = reader.Bytes(kMagic.size()) == kMagic;
  const uint32_t version = reader.U32();
  if (has_magic && version > kVersion) {
    return absl::UnimplementedError(absl::StrCat(
        "raw format version ", version, " is newer than this cairn's version ",
        kVersion,
        IsSealed(header) ? "; upgrade cairn"
                         : ", or the file is damaged at offset 8"));
  }
  if (!has_magic || version == 0 || !IsSealed(header)) {
    return Damaged("the file's header is wrong");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<Chunk>> ChunkReader::Next() {
  offset_ = source_.position();
  const absl::string_view header_bytes = source_.Read(kHeaderBytes);
  RETURN_IF_ERROR(source_.status());
  // After a power failure, zeros can stand in for a file's last writes.
  if (header_bytes.size() < kHeaderBytes ||
      header_bytes.find_first_not_of('\0') == absl::string_view::npos) {
    return std::nullopt;
  }
  if (!IsSealed(header_bytes)) return Damaged("wrong header checksum");
  const auto header = ByteReader(header_bytes).Read<ChunkHeader>();
  if (header.size > kMaxChunkBytes) return Damaged("a chunk of over 64 MiB");

  const size_t padded_size = header.size + -header.size % 8;
  const absl::string_view padded = source_.Read(padded_size);
  RETURN_IF_ERROR(source_.status());
  if (padded.size() < padded_size) return std::nullopt;
  checksum_ = Crc32(checksum_, padded);
  if (checksum_ != header.body_checksum) return Damaged("wrong checksum");
  if (padded.find_first_not_of('\0', header.size) != absl::string_view::npos) {
    return Damaged("padding is not zero");
  }

  if (header.kind < ChunkKind::kDescription ||
      header.kind > ChunkKind::kLastKnown) {
    return Chunk{header.kind};
  }
  const absl::string_view body = padded.substr(0, header.size);
  if (header.encoding == Encoding::kStored) return Chunk{header.kind, body};
  if (header.encoding != Encoding::kZlib || !Inflate(body, inflated_)) {
    return Damaged("a chunk does not decompress");
  }
  // Gzip around the file would multiply that bound.
  RETURN_IF_ERROR(budget_.Spend(inflated_.size()));
  return Chunk{header.kind, inflated_};
}

absl::Status ChunkReader::Damaged(absl::string_view why) const {
  return absl::DataLossError(
      absl::StrCat("damaged at offset ", offset_, ": ", why));
}

std::optional<absl::string_view> LoneChunk(absl::string_view bytes,
                                           ChunkKind kind) {
  if (!IsSealed(bytes)) return std::nullopt;
  const auto header = ByteReader(bytes).Read<ChunkHeader>();
  if (header.kind != kind || header.encoding != Encoding::kStored) {
    return std::nullopt;
  }
  return bytes.substr(kHeaderBytes, header.size);
}

}  // namespace cairn::raw
