#include "userspace/symbolize/jit/jit_files.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "userspace/base/byte_reader.h"
#include "userspace/base/file.h"

namespace cairn {
namespace {

constexpr size_t kMaxJitEntries = 1 << 22;
constexpr uint64_t kMaxPerfMapBytes = uint64_t{1} << 30;
constexpr uint64_t kMaxJitDumpRecords = 1 << 24;
constexpr size_t kPerfMapBlock = 1 << 16;
constexpr size_t kMaxJitNameBytes = 1024;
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

bool ConsumeHexField(absl::string_view& line, uint64_t& value) {
  const size_t end = std::min(line.find_first_of(" \t"), line.size());
  const bool ok = absl::SimpleHexAtoi(line.substr(0, end), &value);
  line = absl::StripLeadingAsciiWhitespace(line.substr(end));
  return ok;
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
                     std::vector<JitEntry>& entries) {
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
  } else {
    const auto last =
        entries.rbegin() + std::min(entries.size(), kMaxMoveSearch);
    const auto old =
        std::ranges::find(entries.rbegin(), last, old_start, &JitEntry::start);
    // Unnamed, it still ends whatever was at its new address.
    if (old != last) {
      entry.name_position = old->name_position;
      entry.name_size = old->name_size;
    }
  }
  entries.push_back(entry);
  return true;
}

}  // namespace

absl::Status ParsePerfMap(int fd, int64_t written_ns, JitListing& listing) {
  if (listing.last_is_provisional) listing.entries.pop_back();
  listing.last_is_provisional = false;
  absl::Status status;
  while (listing.entries.size() < kMaxJitEntries &&
         listing.parsed_bytes < kMaxPerfMapBytes) {
    const uint64_t base = listing.parsed_bytes;
    const std::string block = ReadAt(fd, base, kPerfMapBlock);
    const bool is_last_block = block.size() < kPerfMapBlock;
    for (absl::string_view rest =
             absl::StripPrefix(block, base == 0 ? "\xef\xbb\xbf" : "");
         !rest.empty();) {
      const size_t end = rest.find('\n');
      const bool is_whole = end != rest.npos;
      if (!is_whole && !is_last_block) break;
      const absl::string_view line =
          absl::StripAsciiWhitespace(rest.substr(0, end));
      if (std::optional<JitEntry> entry = ParsePerfMapLine(line, block)) {
        entry->name_position += base;
        entry->time_ns = written_ns;
        listing.entries.push_back(*entry);
        listing.last_is_provisional = !is_whole;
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

absl::Status ParseJitDump(int fd, int64_t written_ns, JitListing& listing) {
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
    const std::string bytes = ReadAt(fd, position, kMaxJitNameBytes);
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
                         .time_ns = has_times ? record.time : written_ns,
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
