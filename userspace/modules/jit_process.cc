#include "userspace/modules/jit_process.h"

#include <sys/random.h>
#include <unistd.h>

#include <tuple>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "userspace/base/clock.h"
#include "userspace/base/file.h"
#include "userspace/base/proc_status.h"

namespace cairn {
namespace {

int64_t StartUnixNanos(uint32_t pid) {
  const std::string stat =
      ReadFile(absl::StrCat("/proc/", pid, "/stat")).value_or("");
  // Counted from the end of the name, which may hold anything.
  constexpr size_t kStartField = 20;
  const std::vector<std::string> fields =
      absl::StrSplit(stat.substr(stat.rfind(')') + 1), ' ');
  int64_t ticks = 0;
  if (fields.size() <= kStartField ||
      !absl::SimpleAtoi(fields[kStartField], &ticks)) {
    return 0;
  }
  return UnixNanos() - ReadClock(CLOCK_BOOTTIME) +
         ticks * (kNanosPerSecond / sysconf(_SC_CLK_TCK));
}

}  // namespace

JitProcess DescribeJitProcess(uint32_t pid, uint32_t tid) {
  const ProcStatus status(tid);
  const std::vector<uint32_t> pids = status.Numbers("NStgid");
  const std::vector<uint32_t> uids = status.Numbers("Uid");
  if (pids.empty() || pids.front() != pid || uids.empty()) return {};
  // The last user ID is the one that new files get.
  return {pids.back(), uids.back(), StartUnixNanos(pid)};
}

BuildId NewInstanceId() {
  std::string bytes(16, '\0');
  std::ignore = getrandom(bytes.data(), bytes.size(), GRND_INSECURE);
  return {BuildIdKind::kInstance, bytes};
}

}  // namespace cairn
