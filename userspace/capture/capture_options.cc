#include "userspace/capture/capture_options.h"

#include <sys/utsname.h>

#include <string>

#include "registers.h"

namespace cairn {

void CaptureOptions::MakeContinuous() {
  is_continuous = true;
  // Most processes end unsampled, and waking for them would be most of the
  // cost. Without rules, though, nothing else says that one is new.
  wake_for_tasks = false;
  if (use_unwind_rules) tick_ns = kNanosPerSecond;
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
  if (options.wakers) info.Set(Property::kWakers, "yes");
  if (options.alloc_interval) {
    info.Set(Property::kAllocInterval, std::to_string(*options.alloc_interval));
  }
  return info;
}

}  // namespace cairn
