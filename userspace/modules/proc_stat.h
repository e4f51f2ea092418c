#ifndef CAIRN_USERSPACE_MODULES_PROC_STAT_H_
#define CAIRN_USERSPACE_MODULES_PROC_STAT_H_

#include <cstdint>

#include "userspace/base/proc_view.h"
#include "userspace/base/strong_int.h"

namespace cairn {

// Some of /proc/PID/stat. Zeros if the process is gone.
struct ProcStat {
  uint32_t parent_pid = 0;
  bool is_forked = false;     // It has not called exec since its fork.
  int64_t start_unix_ns = 0;  // Rounded down to a tick.
  // Where exec put the program's first executable segment, and its stack.
  RuntimeAddress code_start;
  RuntimeAddress stack_start;
};

ProcStat ReadProcStat(Host host, uint32_t pid);

int64_t ProcTickNanos();

}  // namespace cairn

#endif  // CAIRN_USERSPACE_MODULES_PROC_STAT_H_
