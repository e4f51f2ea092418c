#include "userspace/capture/perf/cpu_set.h"

#include <sys/stat.h>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "userspace/base/errors.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"

namespace cairn {

absl::StatusOr<CpuSet> ParseCpuList(absl::string_view list) {
  constexpr int kMaxCpus = 8192;  // The kernel's own limit.
  CpuSet cpus;
  for (const absl::string_view range : absl::StrSplit(list, ',')) {
    const size_t dash = range.find('-');
    int first = 0;
    int last = 0;
    if (!absl::SimpleAtoi(range.substr(0, dash), &first) ||
        !absl::SimpleAtoi(range.substr(dash + 1), &last) || first > last ||
        last >= kMaxCpus) {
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

// The kernel makes this folder anew, and does not reuse inode numbers.
uint64_t CpuOnlineStamp(int cpu) {
  struct stat folder{};
  stat(absl::StrCat("/sys/devices/system/cpu/cpu", cpu, "/topology").c_str(),
       &folder);
  return folder.st_ino;
}

}  // namespace cairn
