#ifndef CAIRN_USERSPACE_HEAP_DATA_MAPPINGS_H_
#define CAIRN_USERSPACE_HEAP_DATA_MAPPINGS_H_

#include <sys/types.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "cairn/heap.h"
#include "userspace/base/unique_fd.h"
#include "userspace/capture/calls/heap_probes.h"

namespace cairn {

// Takes the breakpoints out of a probed file that a target has mapped as data.
//
// The kernel sets them in every private, read-only mapping. A program that
// reads files that way, as git does, would see other bytes than the file has,
// and might save them.
class DataMappings {
 public:
  void AddProbedFile(const SharedFd& file, const HeapSites& sites);

  // For a thread that is held as mmap returns.
  absl::Status Restore(const cairn_hold& hold) const;

 private:
  struct Probed {
    SharedFd file;
    std::vector<uint64_t> offsets;
  };

  absl::flat_hash_map<std::pair<dev_t, ino_t>, Probed> probed_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_HEAP_DATA_MAPPINGS_H_
