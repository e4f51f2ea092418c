#ifndef CAIRN_USERSPACE_RECORDER_DESCRIPTORS_H_
#define CAIRN_USERSPACE_RECORDER_DESCRIPTORS_H_

#include <cstddef>

namespace cairn {

// As far as this process may.
void RaiseDescriptorLimit();

// How many descriptors may go to keeping binaries readable, given those that
// are open already and those that naming will need.
size_t DescriptorsForBinaries();

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RECORDER_DESCRIPTORS_H_
