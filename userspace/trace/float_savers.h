#ifndef CAIRN_USERSPACE_TRACE_FLOAT_SAVERS_H_
#define CAIRN_USERSPACE_TRACE_FLOAT_SAVERS_H_

#include <memory>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/base/unique_fd.h"
#include "userspace/capture/calls/call_probes.h"

namespace cairn {

// Threads that exist only to be switched to, one on each CPU.
//
// BPF cannot read a thread's floating-point registers until the kernel has
// saved them, which it does at a context switch. So a probe that wants them
// writes to its CPU's wake-up ring buffer. The thread here, which has real-time
// priority, wakes and at once sleeps again. See bpf/trace_floats.h.
class FloatSavers {
 public:
  static absl::StatusOr<std::unique_ptr<FloatSavers>> Start(CallProbes& probes);
  FloatSavers(const FloatSavers&) = delete;
  FloatSavers& operator=(const FloatSavers&) = delete;
  ~FloatSavers();

 private:
  FloatSavers() = default;

  UniqueFd stop_;
  std::vector<std::thread> threads_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TRACE_FLOAT_SAVERS_H_
