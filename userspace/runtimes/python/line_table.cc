#include "userspace/runtimes/python/line_table.h"

#include <cstdint>

#include "userspace/base/byte_reader.h"

namespace cairn::python {
namespace {

using Ranges = std::vector<RuntimeFunction::LineRange>;

void Extend(Ranges& ranges, uint32_t size, int64_t line) {
  const uint32_t known = line > 0 && line <= INT32_MAX ? line : 0;
  if (ranges.empty() || ranges.back().line != known) {
    ranges.push_back({ranges.empty() ? 0 : ranges.back().end, known});
  }
  ranges.back().end += size;
}

// To 3.9, a pair says how many bytes are on the present line, and then how far
// off the next line is. The last line runs to the function's end.
Ranges DecodeLnotab(ByteReader reader, int64_t line, bool is_whole) {
  Ranges ranges;
  while (reader.remaining() >= 2) {
    Extend(ranges, reader.U8(), line);
    line += reader.Read<int8_t>();
  }
  if (is_whole) Extend(ranges, INT32_MAX, line);
  return ranges;
}

// In 3.10, a pair says how many bytes follow, and how far off their line is.
Ranges DecodePairs(ByteReader reader, int64_t line) {
  constexpr int8_t kNoLine = -128;
  Ranges ranges;
  while (reader.remaining() >= 2) {
    const uint8_t size = reader.U8();
    const auto change = reader.Read<int8_t>();
    if (change != kNoLine) line += change;
    Extend(ranges, size, change == kNoLine ? 0 : line);
  }
  return ranges;
}

// Six bits to a byte, lowest first. The number's own lowest bit is its sign.
int64_t ReadLineChange(ByteReader& reader) {
  int64_t number = 0;
  for (int shift = 0; shift < 36; shift += 6) {
    const uint8_t byte = reader.U8();
    number |= int64_t{byte & 63} << shift;
    if ((byte & 64) == 0) break;
  }
  return (number & 1) != 0 ? -(number >> 1) : number >> 1;
}

// From 3.11, an entry begins at each byte that has its top bit set. That has a
// form and a count of 2-byte units. Columns fill the rest of the entry.
Ranges DecodeLocations(ByteReader reader, int64_t line) {
  enum Form { kSameLine = 10, kNoColumns = 13, kLong = 14, kNoLocation = 15 };
  Ranges ranges;
  while (!reader.empty()) {
    const uint8_t byte = reader.U8();
    if (byte < 0x80) continue;
    const int form = byte >> 3 & 15;
    if (form == kNoColumns || form == kLong) {
      line += ReadLineChange(reader);
    } else if (form > kSameLine && form < kNoColumns) {
      line += form - kSameLine;
    }
    if (!reader.ok()) break;
    Extend(ranges, 2 * ((byte & 7) + 1), form == kNoLocation ? 0 : line);
  }
  return ranges;
}

}  // namespace

Ranges DecodeLineTable(int minor_version, const Definition& definition) {
  const ByteReader reader(definition.lines.bytes);
  if (minor_version > 10) return DecodeLocations(reader, definition.first_line);
  if (minor_version == 10) return DecodePairs(reader, definition.first_line);
  return DecodeLnotab(reader, definition.first_line, !definition.lines.is_cut);
}

}  // namespace cairn::python
