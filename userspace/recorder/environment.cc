#include "userspace/recorder/environment.h"

#include <sys/resource.h>
#include <sys/utsname.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "registers.h"
#include "userspace/base/clock.h"
#include "userspace/base/proc_status.h"

namespace cairn {
namespace {

std::vector<uint32_t> CgroupPids(const std::string& cgroup) {
  std::vector<uint32_t> pids;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator file(cgroup, error);
       file != std::filesystem::recursive_directory_iterator();
       file.increment(error)) {
    if (file->path().filename() != "cgroup.procs") continue;
    std::ifstream list(file->path());
    // Those outside our PID namespace are listed as 0.
    for (uint32_t pid = 0; list >> pid;) {
      if (pid != 0) pids.push_back(pid);
    }
  }
  return pids;
}

}  // namespace

void RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

size_t DescriptorsForBinaries() {
  constexpr int64_t kForOtherUses = 16;
  constexpr int64_t kMost = 4096;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const int64_t in_use = NumberedEntries("/proc/self/fd").size();
  const int64_t allowed = std::min<rlim_t>(limit.rlim_cur, INT32_MAX);
  return std::clamp<int64_t>(allowed - in_use - kForOtherUses, 0, kMost);
}

std::vector<uint32_t> PresentPids(const Target& target) {
  if (!target.pids.empty()) return target.pids;
  if (!target.cgroup.empty()) return CgroupPids(target.cgroup);
  return NumberedEntries("/proc");
}

ProfileInfo DescribeRecording(const CaptureOptions& options, int64_t start_ns) {
  utsname names{};
  uname(&names);
  ProfileInfo info{
      .start_unix_ns = UnixNanos() - MonotonicNanos() + start_ns,
      .properties = {{"host", names.nodename},
                     {"kernel", names.release},
                     {"arch", CAIRN_ARCH_NAME},
                     {"unwind", options.use_unwind_rules ? "auto" : "fp"}}};
  if (const std::optional<Sampling>& sampling = options.sampling) {
    info.event = sampling->event.name;
    if (!sampling->event.counts_nanoseconds()) info.event_unit = "count";
    info.period = sampling->FixedPeriod();
  }
  if (options.wait_threshold_ns) {
    info.properties["off_cpu_threshold_us"] =
        std::to_string(*options.wait_threshold_ns / 1000);
  }
  return info;
}

}  // namespace cairn
