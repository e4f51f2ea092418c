#ifndef CAIRN_USERSPACE_FORMATS_RAW_CHUNK_H_
#define CAIRN_USERSPACE_FORMATS_RAW_CHUNK_H_

// The framing of a raw profile. docs/raw-format.md is the specification.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "userspace/base/byte_writer.h"
#include "userspace/formats/byte_source.h"
#include "userspace/formats/table_budget.h"

namespace cairn::raw {

inline constexpr absl::string_view kMagic = "\211CAIRN\r\n";
inline constexpr uint32_t kVersion = 1;
inline constexpr absl::string_view kEnding = ".cairn";
// Of the file's header and of a chunk's alike.
inline constexpr size_t kHeaderBytes = 16;
inline constexpr size_t kMaxChunkBytes = size_t{64} << 20;

enum class ChunkKind : uint16_t {
  kDescription = 1,
  kTotals = 2,
  kStrings = 3,
  kModules = 4,
  kModuleDetails = 5,
  kFunctions = 6,
  kFrames = 7,
  kFrameNames = 8,
  kStacks = 9,
  kThreads = 10,
  kSamples = 11,
  kEnd = 12,
  kFingerprints = 13,
  kProblems = 14,
  kWakers = 15,
  kSampleTypes = 16,
  kLastKnown = kSampleTypes,
};

// Small differences of either sign become small numbers.
inline uint64_t ZigZag(uint64_t difference) {
  return difference << 1 ^ -(difference >> 63);
}
inline uint64_t UnZigZag(uint64_t number) {
  return number >> 1 ^ -(number & 1);
}

// Builds a file's bytes, beginning with its header. It compresses each chunk,
// and keeps the checksum that runs over all of them.
class ChunkWriter {
 public:
  ChunkWriter();

  void Add(ChunkKind kind, absl::string_view payload);
  // The bytes since the last call.
  absl::StatusOr<std::string> Take();

 private:
  ByteWriter pending_;
  uint32_t checksum_ = 0;
  absl::Status status_;
};

struct Chunk {
  ChunkKind kind;
  absl::string_view payload;  // Empty for a kind that is not known.
};

// Reads a file's chunks in order, checks them against the running checksum, and
// inflates them. It holds only the last one, so a file of any size streams
// through.
class ChunkReader {
 public:
  explicit ChunkReader(ByteSource& source) : source_(source), budget_(source) {}

  absl::Status ReadFileHeader();
  // The next chunk, which holds until the next call; none where the bytes end.
  absl::StatusOr<std::optional<Chunk>> Next();

  // Where the last chunk read, or tried, begins.
  uint64_t offset() const { return offset_; }
  absl::Status Damaged(absl::string_view why) const;

 private:
  ByteSource& source_;
  TableBudget budget_;
  uint64_t offset_ = 0;
  uint32_t checksum_ = 0;
  std::string inflated_;
};

// The payload of `bytes`, if they are one stored chunk of this kind. Without
// the chunks before it, only its header can be checked.
std::optional<absl::string_view> LoneChunk(absl::string_view bytes,
                                           ChunkKind kind);

}  // namespace cairn::raw

#endif  // CAIRN_USERSPACE_FORMATS_RAW_CHUNK_H_
