#ifndef CAIRN_USERSPACE_RECORDER_WAKER_LANDMARKS_H_
#define CAIRN_USERSPACE_RECORDER_WAKER_LANDMARKS_H_

#include <string>

#include "absl/status/statusor.h"
#include "cairn/wait.h"

namespace cairn {

// From the kernel's symbols. `root` is the folder that holds /proc.
//
// A stack is what tells an interrupt from the task that it came upon. The
// kernel's own count of nested interrupts is beyond BPF's reach on many
// kernels, and its layout is not fixed.
absl::StatusOr<cairn_waker_landmarks> FindWakerLandmarks(
    const std::string& root = "");

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RECORDER_WAKER_LANDMARKS_H_
