#ifndef CAIRN_USERSPACE_CAPTURE_CALL_PROBES_H_
#define CAIRN_USERSPACE_CAPTURE_CALL_PROBES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "cairn/call_payload.h"
#include "cairn/settings.h"
#include "userspace/base/strong_int.h"
#include "userspace/base/unique_fd.h"
#include "userspace/capture/sample_ring.h"
#include "userspace/capture/uprobes.h"

struct cairn_bpf;

namespace cairn {

struct CallSite {
  FileOffset offset;
  cairn_call_plan plan;
};

struct CallProbeOptions {
  SharedFd file;
  std::vector<CallSite> sites;  // A payload's `site` is an index into these.
  int64_t limit = CAIRN_NO_CALL_LIMIT;  // Lost calls count too.
};

// A ring that a probe writes to when it wants to be switched out.
struct CpuBell {
  UniqueFd fd;
  SampleRing ring;
};

// Probes at the entries of one file's functions, and what they are to copy.
class CallProbes {
 public:
  // Before `object` is loaded. With null `options`, it will have no probes.
  static void Configure(cairn_bpf& object, const cairn_settings& settings,
                        const CallProbeOptions* options);
  static absl::StatusOr<CallProbes> Attach(cairn_bpf& object,
                                           const CallProbeOptions& options);

  // Without a bell, calls on that CPU come without their floats.
  absl::StatusOr<CpuBell> AddBell(int cpu);

  void Start();
  // Returns once no probe is running.
  void Stop();

 private:
  CallProbes(cairn_bpf& object, int64_t limit, Uprobes probes)
      : object_(&object), limit_(limit), probes_(std::move(probes)) {}
  void SetCallsLeft(int64_t count);

  cairn_bpf* object_;
  int64_t limit_;
  std::optional<Uprobes> probes_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_CALL_PROBES_H_
