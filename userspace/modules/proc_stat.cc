#include "userspace/modules/proc_stat.h"

#include <unistd.h>

#include <vector>

#include "userspace/base/clock.h"
#include "userspace/base/proc_status.h"

namespace cairn {

ProcStat ReadProcStat(Host host, uint32_t pid) {
  constexpr uint64_t kForkedWithoutExec = 0x40;  // PF_FORKNOEXEC
  const std::vector<uint64_t> fields =
      ReadStatFields(host.proc.PathOf(pid, "stat"));
  if (fields.empty()) return {};
  const auto field = [&](size_t number) {
    return number < fields.size() ? fields[number] : 0;
  };
  // A start before our time namespace's boot is shown wrapped around.
  const auto since_boot_ns = static_cast<int64_t>(field(22) * ProcTickNanos());
  return {
      .parent_pid = static_cast<uint32_t>(field(4)),
      .is_forked = (field(9) & kForkedWithoutExec) != 0,
      .start_unix_ns = host.clock.UnixOffset(CLOCK_BOOTTIME) + since_boot_ns,
      .code_start = RuntimeAddress(field(26)),
      .stack_start = RuntimeAddress(field(28))};
}

int64_t ProcTickNanos() { return kNanosPerSecond / sysconf(_SC_CLK_TCK); }

}  // namespace cairn
