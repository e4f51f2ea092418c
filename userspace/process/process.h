#ifndef CAIRN_USERSPACE_PROCESS_PROCESS_H_
#define CAIRN_USERSPACE_PROCESS_PROCESS_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "userspace/modules/binary.h"
#include "userspace/process/address_space.h"

namespace cairn {

// One program running under one PID.
struct Process {
  uint32_t pid = 0;
  // Otherwise nothing is known of its memory, or of its children's.
  bool is_known = false;
  // Whether /proc has been asked since that was so.
  bool was_snapshotted = false;
  // As its samples give it; see SampledTask.
  std::optional<uint64_t> address_space_token;
  // That of its last sample whose mappings were known, and how many losses of
  // task events it is known to have come through.
  uint64_t mapping_stamp = 0;
  int64_t stamped_ns = 0;
  uint64_t losses_passed = 0;
  // No two states of any address spaces share a number.
  uint64_t version = 0;
  int64_t next_rescan_ns = 0;
  AddressSpace memory;
  std::shared_ptr<Binary> jit;
  int64_t start_ns = 0;  // Of its fork or exec; 0 if we saw neither.
  std::shared_ptr<const JitFork> jit_fork;
  // How many more times to look for code that it has copied, and from when.
  int copy_searches_left = 0;
  int64_t next_copy_search_ns = 0;
  // Anonymous code that is new since its last sample.
  std::optional<RuntimeAddress> newest_code;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROCESS_PROCESS_H_
