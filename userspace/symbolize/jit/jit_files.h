#ifndef CAIRN_USERSPACE_SYMBOLIZE_JIT_JIT_FILES_H_
#define CAIRN_USERSPACE_SYMBOLIZE_JIT_JIT_FILES_H_

// Parsers for the files in which a runtime lists the code that it has made.
// Both can be called again as the file grows.

#include <cstdint>
#include <vector>

#include "absl/status/status.h"

namespace cairn {

struct JitEntry {
  uint64_t start = 0;
  uint64_t name_position = 0;  // In the file.
  // On the monotonic clock: when the code was put in place, or, if the time is
  // not exact, a moment by which it had been.
  int64_t time_ns = 0;
  uint32_t size = 0;
  uint16_t name_size = 0;
  bool time_is_exact = false;
};

struct JitListing {
  std::vector<JitEntry> entries;  // The oldest first.
  uint64_t parsed_bytes = 0;
  // Whether the last entry is from a line that has no end yet.
  bool last_is_provisional = false;
};

// `written_ns` is a moment by which the file was as it is now. After an error,
// the entries that could be read are there.
absl::Status ParsePerfMap(int fd, int64_t written_ns, JitListing& listing);
absl::Status ParseJitDump(int fd, int64_t written_ns, JitListing& listing);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_JIT_JIT_FILES_H_
