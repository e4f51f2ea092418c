#ifndef CAIRN_USERSPACE_SYMBOLIZE_JIT_JIT_FILES_H_
#define CAIRN_USERSPACE_SYMBOLIZE_JIT_JIT_FILES_H_

// Parsers for the files in which a runtime lists the code that it has made.
// Both can be called again as the file grows.

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "userspace/symbolize/jit/jit_entries.h"

namespace cairn {

struct JitListing {
  JitEntries entries;
  uint64_t parsed_bytes = 0;
  // From a last line that has no end yet, and so may be parsed again.
  std::optional<JitEntry> provisional;
};

// How far a file has been written, and a moment by which it had been.
struct JitFileEnd {
  uint64_t size = 0;
  int64_t written_ns = 0;
};

// After an error, the entries that could be read are there.
absl::Status ParsePerfMap(int fd, JitFileEnd file_end, JitListing& listing);
absl::Status ParseJitDump(int fd, JitFileEnd end, JitListing& listing);

// The entry's name, or nothing if the map no longer has that entry there.
std::optional<std::string> ReadPerfMapName(int fd, const JitEntry& entry);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_JIT_JIT_FILES_H_
