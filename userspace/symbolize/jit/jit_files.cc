#include "userspace/symbolize/jit/jit_files.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "userspace/base/byte_reader.h"
#include "userspace/base/file.h"
#include "userspace/base/text.h"

namespace cairn {
namespace {

constexpr size_t kMaxJitEntries = 1 << 22;
constexpr uint64_t kMaxPerfMapBytes = uint64_t{1} << 30;
constexpr uint64_t kMaxJitDumpRecords = 1 << 24;
constexpr size_t kPerfMapBlock = 1 << 16;
constexpr size_t kMaxJitNameBytes = 1024;
// Of the start and the size before a name, with any padding.
constexpr uint64_t kMaxPerfMapFieldsBytes = 256;
// How far back a moved piece of code is looked for.
constexpr size_t kMaxMoveSearch = 1 << 16;

constexpr uint32_t kJitDumpMagic = 0x4a695444;
constexpr uint64_t kJitDumpUsesCpuClock = 1;
constexpr uint32_t kJitCodeLoad = 0;
constexpr uint32_t kJitCodeMove = 1;

struct JitDumpHeader {
  uint32_t magic, version, size, machine, padding, pid;
  uint64_t time, flags;
};

struct JitDumpRecord {
  uint32_t kind, size;
  int64_t time;
};

// 16 for what is no digit.
constexpr std::array<uint8_t, 256> kHexValues = [] {
  std::array<uint8_t, 256> values{};
  values.fill(16);
  for (uint8_t i = 0; i < 16; ++i) {
    values["0123456789abcdef"[i]] = values["0123456789ABCDEF"[i]] = i;
  }
  return values;
}();

// The libraries' parsers would be most of the time that a large map takes.
bool ConsumeHexField(absl::string_view& line, uint64_t& value) {
  const bool has_prefix =
      line.size() > 1 && line[0] == '0' && (line[1] == 'x' || line[1] == 'X');
  const size_t first = has_prefix ? 2 : 0;
  size_t end = first;
  uint64_t number = 0;
  for (; end < line.size() && number >> 60 == 0; ++end) {
    const uint8_t digit = kHexValues[static_cast<uint8_t>(line[end])];
    if (digit == 16) break;
    number = number << 4 | digit;
  }
  size_t next = end;
  while (next < line.size() && (line[next] == ' ' || line[next] == '\t'))
    ++next;
  line.remove_prefix(next);
  value = number;
  return end > first && next > end;
}

// Up to `size` bytes, and none of those that were written after `end`.
std::string ReadBefore(JitFileEnd end, int fd, uint64_t offset, uint64_t size) {
  return ReadAt(fd, offset,
                std::min(size, end.size - std::min(end.size, offset)));
}

// "START SIZE name". The name's position counts from the start of `block`.
std::optional<JitEntry> ParsePerfMapLine(absl::string_view line,
                                         absl::string_view block) {
  JitEntry entry;
  uint64_t size = 0;
  if (!ConsumeHexField(line, entry.start) || !ConsumeHexField(line, size) ||
      size > UINT32_MAX || line.empty()) {
    return std::nullopt;
  }
  entry.size = size;
  entry.name_position = line.data() - block.data();
  entry.name_size = std::min(line.size(), kMaxJitNameBytes);
  return entry;
}

// Adds the entry that a load or a move stands for. False if it is damaged.
bool AddJitDumpEntry(uint32_t kind, ByteReader& fields, JitEntry entry,
                     JitEntries& entries) {
  fields.Skip(16);  // The process, the thread and a copy of the address.
  const uint64_t old_start = kind == kJitCodeMove ? fields.U64() : 0;
  entry.start = fields.U64();
  const uint64_t size = fields.U64();
  fields.Skip(8);  // A serial number.
  if (!fields.ok() || size > UINT32_MAX) return false;
  entry.size = size;
  if (kind == kJitCodeLoad) {
    entry.name_position += fields.position();
    const absl::string_view rest = fields.Bytes(fields.remaining());
    entry.name_size = std::min(rest.find('\0'), rest.size());
  } else if (const auto old = entries.LastAt(old_start, kMaxMoveSearch)) {
    entry.name_position = old->name_position;
    entry.name_size = old->name_size;
  }
  // Even unnamed, it ends whatever was at its address.
  entries.Add(entry);
  return true;
}

}  // namespace

std::optional<std::string> ReadPerfMapName(int fd, const JitEntry& entry) {
  const uint64_t before = std::min(entry.name_position, kMaxPerfMapFieldsBytes);
  const std::string block =
      ReadAt(fd, entry.name_position - before, before + kMaxJitNameBytes);
  // With no line end before the name, npos + 1 is the block's start.
  absl::string_view line = absl::StripPrefix(
      absl::string_view(block).substr(block.rfind('\n', before) + 1),
      kByteOrderMark);
  const std::optional<JitEntry> there = ParsePerfMapLine(
      absl::StripAsciiWhitespace(line.substr(0, line.find('\n'))), block);
  if (!there || there->start != entry.start || there->size != entry.size) {
    return std::nullopt;
  }
  return block.substr(there->name_position, there->name_size);
}

absl::Status ParsePerfMap(int fd, JitFileEnd file_end, JitListing& listing) {
  listing.provisional.reset();
  absl::Status status;
  while (listing.entries.size() < kMaxJitEntries &&
         listing.parsed_bytes < kMaxPerfMapBytes) {
    const uint64_t base = listing.parsed_bytes;
    const std::string block = ReadBefore(file_end, fd, base, kPerfMapBlock);
    const bool is_last_block = block.size() < kPerfMapBlock;
    for (absl::string_view rest =
             absl::StripPrefix(block, base == 0 ? kByteOrderMark : "");
         !rest.empty();) {
      const size_t end = rest.find('\n');
      const bool is_whole = end != rest.npos;
      if (!is_whole && !is_last_block) break;
      const absl::string_view line =
          absl::StripAsciiWhitespace(rest.substr(0, end));
      if (std::optional<JitEntry> entry = ParsePerfMapLine(line, block)) {
        entry->name_position += base;
        entry->time_ns = file_end.written_ns;
        if (is_whole) {
          listing.entries.Add(*entry);
        } else {
          listing.provisional = entry;
        }
      } else if (is_whole && !line.empty() && status.ok()) {
        status = absl::DataLossError(
            absl::StrCat("bad line at byte ", listing.parsed_bytes));
      }
      if (!is_whole) break;
      rest.remove_prefix(end + 1);
      listing.parsed_bytes = base + block.size() - rest.size();
    }
    if (is_last_block) return status;
    if (listing.parsed_bytes == base) {
      return absl::DataLossError(absl::StrCat("endless line at byte ", base));
    }
  }
  return absl::ResourceExhaustedError("too large");
}

absl::Status ParseJitDump(int fd, JitFileEnd end, JitListing& listing) {
  const std::string first_bytes = ReadAt(fd, 0, sizeof(JitDumpHeader));
  if (first_bytes.size() < sizeof(JitDumpHeader)) return absl::OkStatus();
  const auto header = ByteReader(first_bytes).Read<JitDumpHeader>();
  if (header.magic != kJitDumpMagic || header.size < sizeof(header)) {
    return absl::DataLossError("not a jitdump file");
  }
  const bool has_times = (header.flags & kJitDumpUsesCpuClock) == 0;
  uint64_t& position = listing.parsed_bytes;
  position = std::max<uint64_t>(position, header.size);
  for (uint64_t count = 0;
       count < kMaxJitDumpRecords && listing.entries.size() < kMaxJitEntries;
       ++count) {
    const std::string bytes = ReadBefore(end, fd, position, kMaxJitNameBytes);
    ByteReader fields(bytes);
    const auto record = fields.Read<JitDumpRecord>();
    // The runtime has yet to write the rest.
    if (!fields.ok() ||
        bytes.size() < std::min<size_t>(record.size, kMaxJitNameBytes)) {
      return absl::OkStatus();
    }
    fields = ByteReader(absl::string_view(bytes).substr(0, record.size));
    fields.Skip(sizeof(record));
    const JitEntry entry{.name_position = position,
                         .time_ns = has_times ? record.time : end.written_ns,
                         .time_is_exact = has_times};
    if (!fields.ok() ||
        (record.kind <= kJitCodeMove &&
         !AddJitDumpEntry(record.kind, fields, entry, listing.entries))) {
      return absl::DataLossError(absl::StrCat("bad record at byte ", position));
    }
    position += record.size;
  }
  return absl::ResourceExhaustedError("too large");
}

}  // namespace cairn
