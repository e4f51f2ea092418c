#include "userspace/modules/jit/jit_process.h"

#include <sys/random.h>

#include <tuple>

#include "userspace/base/proc_status.h"
#include "userspace/modules/proc_stat.h"

namespace cairn {

JitProcess DescribeJitProcess(Host host, uint32_t pid, uint32_t tid) {
  const ProcStatus status(host.proc, tid);
  const std::vector<uint32_t> pids = status.Numbers("NStgid");
  const std::vector<uint32_t> uids = status.Numbers("Uid");
  if (pids.empty() || pids.front() != pid || uids.empty()) return {.pid = pid};
  // The last user ID is the one that new files get.
  return {.own_pid = pids.back(),
          .uid = uids.back(),
          .start_unix_ns = ReadProcStat(host, pid).start_unix_ns,
          .pid = pid,
          .clock_offset_ns = MonotonicOffsetOf(host.proc.PathOf(tid, "."))};
}

BuildId NewInstanceId() {
  std::string bytes(16, '\0');
  std::ignore = getrandom(bytes.data(), bytes.size(), GRND_INSECURE);
  return {BuildIdKind::kInstance, bytes};
}

}  // namespace cairn
