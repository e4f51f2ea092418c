#include "userspace/runtimes/ruby/line_table.h"

#include <algorithm>
#include <cstdint>

#include "bpf/runtimes/ruby/line_index.h"
#include "userspace/base/byte_reader.h"

namespace cairn::ruby {
namespace {

// For each word of code, how many entries begin at or before it.
std::vector<uint32_t> EntryCounts(absl::string_view index) {
  ByteReader reader(index);
  std::vector<uint32_t> counts;
  while (reader.remaining() >= 8 && counts.size() < RUBY_COUNTED_WORDS) {
    const uint64_t group = reader.U64();
    for (int i = 0; i < RUBY_COUNTS_IN_A_GROUP; ++i) {
      counts.push_back(group >> i * RUBY_COUNT_BITS & 0x7f);
    }
  }
  while (reader.remaining() >= RUBY_BLOCK_HEAD + RUBY_WORDS_IN_A_BLOCK / 8) {
    reader.Skip(RUBY_BLOCK_HEAD);
    for (const uint8_t bits : reader.Bytes(RUBY_WORDS_IN_A_BLOCK / 8)) {
      for (int i = 0; i < 8; ++i)
        counts.push_back(counts.back() + (bits >> i & 1));
    }
  }
  return counts;
}

}  // namespace

std::vector<RuntimeFunction::LineRange> DecodeLineTable(
    const Definition& definition, size_t entry_size) {
  const auto line_of = [&](uint32_t count) {
    const absl::string_view entry = absl::ClippedSubstr(
        definition.lines.bytes, (uint64_t{count - 1}) * entry_size);
    return static_cast<uint32_t>(
        std::max(ByteReader(entry).Read<int32_t>(), 0));
  };
  // A table of one entry has no index.
  if (definition.lines.bytes.size() == entry_size) {
    return {{UINT32_MAX, line_of(1)}};
  }
  std::vector<RuntimeFunction::LineRange> ranges;
  // A pc has passed the first word of the instruction that it stands for.
  uint32_t end = 8;
  for (const uint32_t count : EntryCounts(definition.line_index.bytes)) {
    end += 8;
    const uint32_t line = line_of(count);
    if (ranges.empty() || ranges.back().line != line)
      ranges.push_back({0, line});
    ranges.back().end = end;
  }
  return ranges;
}

}  // namespace cairn::ruby
