#include "userspace/capture/perf/cpu_set.h"

#include <sched.h>
#include <sys/stat.h>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "cairn/settings.h"
#include "userspace/base/errors.h"
#include "userspace/base/file.h"
#include "userspace/base/proc_status.h"
#include "userspace/base/status_macros.h"

namespace cairn {
namespace {

// Out of range if the thread is gone.
size_t LastCpuOf(uint32_t tid) {
  constexpr size_t kProcessor = 39;
  const std::vector<uint64_t> fields =
      ReadStatFields(absl::StrCat("/proc/", tid, "/task/", tid, "/stat"));
  return kProcessor < fields.size() ? fields[kProcessor] : CAIRN_MAX_CPUS;
}

}  // namespace

absl::StatusOr<CpuSet> ParseCpuList(absl::string_view list) {
  CpuSet cpus;
  for (const absl::string_view range : absl::StrSplit(list, ',')) {
    const size_t dash = range.find('-');
    int first = 0;
    int last = 0;
    if (!absl::SimpleAtoi(range.substr(0, dash), &first) ||
        !absl::SimpleAtoi(range.substr(dash + 1), &last) || first > last ||
        last >= CAIRN_MAX_CPUS) {
      return UsageError(
          absl::StrCat("'", list, "' is not a list of CPUs such as 0,2-5"));
    }
    for (int cpu = first; cpu <= last; ++cpu) cpus.insert(cpu);
  }
  return cpus;
}

absl::StatusOr<CpuSet> OnlineCpus() {
  ASSIGN_OR_RETURN(const std::string list,
                   ReadFile("/sys/devices/system/cpu/online"));
  return ParseCpuList(list);
}

CpuSet AllowedCpus(const std::vector<uint32_t>& pids) {
  const int online = OnlineCpus().value_or(CpuSet()).size();
  cpu_set_t all[CAIRN_MAX_CPUS / CPU_SETSIZE] = {};
  for (const uint32_t pid : pids) {
    for (const uint32_t tid :
         NumberedEntries(absl::StrCat("/proc/", pid, "/task"))) {
      decltype(all) own = {};
      sched_getaffinity(tid, sizeof(own), own);
      CPU_OR_S(sizeof(all), all, all, own);
      // Most threads are bound to no CPU, and then there is nothing to add.
      if (CPU_COUNT_S(sizeof(own), own) == online) continue;
      // A sleeper stays there until it wakes, whatever its affinity has become.
      CPU_SET_S(LastCpuOf(tid), sizeof(all), all);
    }
  }
  CpuSet cpus;
  for (int cpu = 0; cpu < CAIRN_MAX_CPUS; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof(all), all)) cpus.insert(cpu);
  }
  return cpus;
}

// The kernel makes this folder anew, and does not reuse inode numbers.
uint64_t CpuOnlineStamp(int cpu) {
  struct stat folder{};
  stat(absl::StrCat("/sys/devices/system/cpu/cpu", cpu, "/topology").c_str(),
       &folder);
  return folder.st_ino;
}

}  // namespace cairn
