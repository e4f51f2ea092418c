#ifndef CAIRN_USERSPACE_RECORDER_BELL_THREADS_H_
#define CAIRN_USERSPACE_RECORDER_BELL_THREADS_H_

#include <memory>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/base/unique_fd.h"
#include "userspace/capture/call_probes.h"

namespace cairn {

// A thread on each CPU that we may use, which wakes when a probe there rings
// and at once sleeps again. The switch to it makes the kernel save the probed
// thread's floating-point registers; see bpf/trace_floats.h.
class BellThreads {
 public:
  static absl::StatusOr<std::unique_ptr<BellThreads>> Start(CallProbes& probes);
  BellThreads(const BellThreads&) = delete;
  BellThreads& operator=(const BellThreads&) = delete;
  ~BellThreads();

 private:
  BellThreads() = default;

  UniqueFd stop_;
  std::vector<std::thread> threads_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RECORDER_BELL_THREADS_H_
