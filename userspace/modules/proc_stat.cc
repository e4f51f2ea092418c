#include "userspace/modules/proc_stat.h"

#include <unistd.h>

#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "userspace/base/clock.h"
#include "userspace/base/file.h"

namespace cairn {

ProcStat ReadProcStat(Host host, uint32_t pid) {
  constexpr uint64_t kForkedWithoutExec = 0x40;  // PF_FORKNOEXEC
  const std::string text = ReadFile(host.proc.PathOf(pid, "stat")).value_or("");
  if (text.empty()) return {};
  // The second field is the name, which may hold anything.
  const std::vector<absl::string_view> fields =
      absl::StrSplit(absl::string_view(text).substr(text.rfind(')') + 1), ' ');
  // Numbered as in proc(5).
  const auto field = [&](size_t number) {
    uint64_t value = 0;
    return number - 2 < fields.size() &&
                   absl::SimpleAtoi(fields[number - 2], &value)
               ? value
               : 0;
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
