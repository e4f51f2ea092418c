#ifndef CAIRN_USERSPACE_TRACE_FIND_BINARY_FINDER_H_
#define CAIRN_USERSPACE_TRACE_FIND_BINARY_FINDER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/base/unique_fd.h"

namespace cairn {

struct ProbeSpec {
  std::string binary;
  std::string function;
};

// Splits BINARY:FUNCTION, either of which may have colons of its own.
absl::StatusOr<ProbeSpec> ParseProbeSpec(const std::string& text);

struct OpenBinary {
  std::string path;
  SharedFd file;
  SharedFd root;  // What `path` is inside; null for our own root.
};

// `name` is a path, a program on PATH, or a library such as "libz" or
// "libz.so.1". A file of that name that one of `pids` has mapped comes first,
// even if it has been deleted or is in a container.
absl::StatusOr<OpenBinary> FindBinary(const std::string& name,
                                      const std::vector<uint32_t>& pids);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TRACE_FIND_BINARY_FINDER_H_
