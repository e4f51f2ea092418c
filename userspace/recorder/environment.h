#ifndef CAIRN_USERSPACE_RECORDER_ENVIRONMENT_H_
#define CAIRN_USERSPACE_RECORDER_ENVIRONMENT_H_

// What a recording asks of the machine that it runs on.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "userspace/capture/capture.h"
#include "userspace/profile/profile.h"

namespace cairn {

void RaiseDescriptorLimit();

// How many descriptors may go to keeping binaries readable, given those that
// are open already and those that naming will need.
size_t DescriptorsForBinaries();

// The processes that are targets now, or perhaps more.
std::vector<uint32_t> PresentPids(const Target& target);

// For a profile that starts at `start_ns` on the samples' clock.
ProfileInfo DescribeRecording(const CaptureOptions& options, int64_t start_ns);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RECORDER_ENVIRONMENT_H_
