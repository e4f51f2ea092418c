#include "userspace/capture/capture_options.h"

#include <sys/utsname.h>

#include <filesystem>
#include <fstream>
#include <system_error>

#include "registers.h"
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

std::vector<uint32_t> PresentPids(const Target& target) {
  if (!target.pids.empty()) return target.pids;
  if (!target.cgroup.empty()) return CgroupPids(target.cgroup);
  return NumberedEntries("/proc");
}

ProfileInfo DescribeCapture(const CaptureOptions& options) {
  utsname names{};
  uname(&names);
  ProfileInfo info;
  info.Set(Property::kHost, names.nodename);
  info.Set(Property::kKernel, names.release);
  info.Set(Property::kArch, CAIRN_ARCH_NAME);
  info.Set(Property::kUnwind, options.use_unwind_rules ? "auto" : "fp");
  if (const std::optional<Sampling>& sampling = options.sampling) {
    info.event = sampling->event.name;
    if (!sampling->event.counts_nanoseconds()) info.event_unit = "count";
    info.period = sampling->FixedPeriod();
  }
  if (options.wait_threshold_ns) {
    info.Set(Property::kWaitThresholdUs,
             std::to_string(*options.wait_threshold_ns / 1000));
  }
  return info;
}

}  // namespace cairn
