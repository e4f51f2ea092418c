#ifndef CAIRN_USERSPACE_CAPTURE_KERNEL_VERSION_H_
#define CAIRN_USERSPACE_CAPTURE_KERNEL_VERSION_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"

namespace cairn {

// The running kernel's upstream version, as KERNEL_VERSION makes one; 0 if it
// does not say. uname will not do, since Debian calls every 6.1.x "6.1.0".
uint32_t UpstreamKernelVersion();

std::string FormatKernelVersion(uint32_t version);

// Fails if BPF that reads user memory can hang a kernel of that version, unless
// CAIRN_KERNEL_IS_PATCHED is set. No probe could tell this safely.
absl::Status CheckKernelCannotHang(uint32_t version);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_KERNEL_VERSION_H_
