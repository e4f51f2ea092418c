#ifndef CAIRN_USERSPACE_RECORDER_ABSENT_TARGET_H_
#define CAIRN_USERSPACE_RECORDER_ABSENT_TARGET_H_

#include <string>
#include <vector>

#include "userspace/capture/target/target.h"

namespace cairn {

// Why a recording has few samples or none, and what to type for more. Each is a
// clause without a full stop, and may quote names that are not printable.
struct Diagnosis {
  std::string why;
  std::string cure;
  // Otherwise it has enough to show, but has missed most of what was meant.
  bool is_nearly_empty = true;
};

// One for each name that no process has now, or for a cgroup without a process
// that we can see.
std::vector<Diagnosis> FindAbsences(const Target& target);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RECORDER_ABSENT_TARGET_H_
