#include "userspace/runtimes/v8/positions.h"

#include <algorithm>
#include <utility>

#include "userspace/base/byte_reader.h"

namespace cairn::v8 {

std::vector<PositionEntry> DecodePositions(absl::string_view table) {
  ByteReader reader(table);
  const auto read_signed = [&] {
    const uint64_t value = reader.Uleb128();
    return static_cast<int64_t>(value >> 1 ^ -(value & 1));
  };
  std::vector<PositionEntry> entries;
  uint64_t code_offset = 0;
  uint64_t position = 0;
  while (!reader.empty()) {
    // The sign only tells a statement from an expression.
    const int64_t step = read_signed();
    code_offset += step < 0 ? ~step : step;
    position += read_signed();
    // A function's entry is at -1, and the first step leads there.
    entries.push_back(
        {static_cast<int64_t>(code_offset - 1), SourcePosition(position)});
  }
  if (!reader.ok()) entries.clear();
  return entries;
}

std::optional<uint32_t> BytecodeOffsetOf(uint64_t code_offset,
                                         absl::string_view table,
                                         absl::string_view bytecode,
                                         absl::string_view bytecode_sizes) {
  const size_t kinds = bytecode_sizes.size() / 3;
  ByteReader sizes(table);
  uint64_t end = sizes.Uleb128();  // Of the prologue.
  for (ByteReader reader(bytecode); !reader.empty() && !sizes.empty();) {
    end += sizes.Uleb128();
    if (end >= code_offset) return reader.position();
    // Bytecodes 0 and 1 are prefixes that widen the next one's operands.
    size_t width = 0;
    uint8_t kind = reader.U8();
    if (kind <= 1) width = std::exchange(kind, reader.U8()) + 1;
    if (kind >= kinds) break;
    reader.Skip(static_cast<uint8_t>(bytecode_sizes[width * kinds + kind]) - 1);
  }
  return std::nullopt;
}

ScriptLines::ScriptLines(const Text& source, int32_t lines_before,
                         ProcessMemory& memory)
    : starts_{0}, lines_before_(lines_before) {
  constexpr size_t kMostBytes = 32 << 20;
  constexpr size_t kMostLines = 1 << 20;
  constexpr size_t kChunk = 64 << 10;
  const size_t size =
      std::min(size_t{source.length} * source.width, kMostBytes);
  bool follows_return = false;
  const auto scan = [&](const auto* units, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      const uint32_t unit = units[i];
      if (unit > '\r' && (unit | 1) != 0x2029) {
        follows_return = false;
        continue;
      }
      if (unit == '\n' && follows_return) starts_.pop_back();
      follows_return = unit == '\r';
      if (unit == '\n' || unit >= '\r') starts_.push_back(length_ + i + 1);
    }
    length_ += count;
  };
  std::vector<uint16_t> chunk(std::min(size, kChunk) / 2 + 1);
  for (size_t at = 0; at < size && starts_.size() < kMostLines; at += kChunk) {
    const size_t part = std::min(size - at, kChunk);
    if (!memory.Read(source.address + at, chunk.data(), part)) break;
    if (source.width == 2) {
      scan(chunk.data(), part / 2);
    } else {
      scan(reinterpret_cast<const uint8_t*>(chunk.data()), part);
    }
  }
  starts_.shrink_to_fit();
}

uint32_t ScriptLines::LineAt(int32_t offset) const {
  if (starts_.empty() || static_cast<uint32_t>(offset) > length_) return 0;
  const int64_t line =
      std::ranges::upper_bound(starts_, static_cast<uint32_t>(offset)) -
      starts_.begin() + lines_before_;
  return std::max<int64_t>(line, 0);
}

}  // namespace cairn::v8
