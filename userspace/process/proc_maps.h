#ifndef CAIRN_USERSPACE_PROCESS_PROC_MAPS_H_
#define CAIRN_USERSPACE_PROCESS_PROC_MAPS_H_

#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"
#include "userspace/base/proc_view.h"
#include "userspace/events/task_event.h"

namespace cairn {

enum class WhichMappings { kExecutable, kAll };

// Those in the text of /proc/PID/maps.
std::vector<MappingReport> ParseProcMaps(
    absl::string_view text, WhichMappings which = WhichMappings::kExecutable);

struct ProcSnapshot {
  uint32_t tid = 0;  // A live thread: an exited leader shows no memory.
  std::vector<MappingReport> mappings;  // Empty if the process is gone.
};

ProcSnapshot TakeProcSnapshot(const ProcView& proc, uint32_t pid,
                              WhichMappings which = WhichMappings::kExecutable);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROCESS_PROC_MAPS_H_
