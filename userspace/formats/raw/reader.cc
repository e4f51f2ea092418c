#include "userspace/formats/raw/reader.h"

#include <sys/stat.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "userspace/base/byte_reader.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"
#include "userspace/formats/raw/chunk.h"
#include "userspace/formats/raw/decoder.h"

namespace cairn {
namespace {

// Whatever was flushed before the cut is good.
absl::Status NoteCut(uint64_t offset, const ByteSource& source,
                     bool has_samples, RawProfile& result) {
  const bool is_torn = source.position() > offset;
  if (!has_samples && (is_torn || offset == raw::kHeaderBytes)) {
    return absl::DataLossError(absl::StrCat("cut short at offset ", offset,
                                            ", before its first sample"));
  }
  result.ending = is_torn ? RawEnding::kTorn : RawEnding::kUnfinished;
  result.warning = absl::StrCat(
      "cut short at offset ", offset,
      is_torn ? " (truncated in the middle of a chunk)"
              : " (truncated, or its recording was killed or still runs)");
  return absl::OkStatus();
}

}  // namespace

bool LooksLikeRawProfile(absl::string_view head) {
  const size_t size = std::min(head.size(), raw::kMagic.size());
  size_t wrong = 0;
  for (size_t i = 0; i < size; ++i) wrong += head[i] != raw::kMagic[i];
  return size > 0 && wrong <= (size == raw::kMagic.size() ? 1 : 0);
}

absl::StatusOr<RawProfile> ReadRawProfile(ByteSource& source,
                                          const SampleHook& hook) {
  raw::ChunkReader chunks(source);
  RETURN_IF_ERROR(chunks.ReadFileHeader());
  RawProfile result{.version = raw::kVersion};
  raw::Decoder decoder(result.profile, hook);
  bool has_samples = false;
  while (true) {
    const auto chunk = chunks.Next();
    if (absl::IsDataLoss(chunk.status()) && has_samples) {
      return absl::DataLossError(absl::StrCat(chunk.status().message(),
                                              "; 'head -c ", chunks.offset(),
                                              "' keeps the part before it"));
    }
    RETURN_IF_ERROR(chunk.status());
    if (!chunk->has_value()) {
      RETURN_IF_ERROR(NoteCut(chunks.offset(), source, has_samples, result));
      return result;
    }
    if (const absl::Status status = decoder.Decode(**chunk); !status.ok()) {
      return chunks.Damaged(status.message());
    }
    has_samples |= (*chunk)->kind == raw::ChunkKind::kSamples;
    if ((*chunk)->kind == raw::ChunkKind::kEnd) break;
  }
  if (!source.Peek(1).empty()) {
    return absl::DataLossError(absl::StrCat(
        "damaged at offset ", source.position(),
        ": bytes follow the end mark; use 'cairn merge' to join profiles"));
  }
  RETURN_IF_ERROR(source.status());
  return result;
}

absl::StatusOr<RawProfile> ReadRawProfile(absl::string_view bytes,
                                          const SampleHook& hook) {
  ByteSource source = ByteSource::FromBytes(bytes);
  return ReadRawProfile(source, hook);
}

std::optional<int64_t> PeekRawStart(ByteSource& source) {
  ByteReader headers(source.Peek(2 * raw::kHeaderBytes));
  headers.Skip(raw::kHeaderBytes + 4);
  const size_t body = std::min<size_t>(headers.U32(), raw::kMaxChunkBytes);
  ByteSource head =
      ByteSource::FromBytes(source.Peek(2 * raw::kHeaderBytes + body + 8));
  raw::ChunkReader chunks(head);
  if (!chunks.ReadFileHeader().ok()) return std::nullopt;
  const auto chunk = chunks.Next().value_or(std::nullopt);
  Profile profile;
  if (!chunk || !raw::Decoder(profile, nullptr).Decode(*chunk).ok()) {
    return std::nullopt;
  }
  return profile.info.start_unix_ns;
}

std::optional<int64_t> PeekRawDuration(int fd) {
  constexpr off_t kEndBytes = raw::kHeaderBytes + sizeof(int64_t);
  struct stat status{};
  if (fstat(fd, &status) != 0 || status.st_size < kEndBytes) {
    return std::nullopt;
  }
  const std::string tail = ReadAt(fd, status.st_size - kEndBytes, kEndBytes);
  const auto payload = raw::LoneChunk(tail, raw::ChunkKind::kEnd);
  if (!payload) return std::nullopt;
  return ByteReader(*payload).Read<int64_t>();
}

}  // namespace cairn
