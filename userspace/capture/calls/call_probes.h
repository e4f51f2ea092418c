#ifndef CAIRN_USERSPACE_CAPTURE_CALLS_CALL_PROBES_H_
#define CAIRN_USERSPACE_CAPTURE_CALLS_CALL_PROBES_H_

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
#include "userspace/capture/calls/target_probes.h"
#include "userspace/capture/calls/uprobes.h"
#include "userspace/capture/sample_ring.h"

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
struct WakeUpRing {
  UniqueFd fd;
  SampleRing ring;
};

// The uprobes of `cairn trace`, at the entries of some functions of one file.
// It tells BPF where each function's arguments are. The probes are in place
// from Attach on, and report calls only between Start and Stop.
class CallProbes {
 public:
  // Before `object` is loaded. With null `options`, it will have no probes.
  static void Configure(cairn_bpf& object, const CallProbeOptions* options,
                        bool has_target_probes);
  // The probes go to `target`, or without one to every process.
  static absl::StatusOr<CallProbes> Attach(cairn_bpf& object,
                                           const CallProbeOptions& options,
                                           TargetProbes* target);

  // Without one, calls on that CPU come without their floats.
  absl::StatusOr<WakeUpRing> AddWakeUpRing(int cpu);

  void Start();
  // Takes out the probes that are its own, and waits for any that are running.
  void Stop();

 private:
  CallProbes(cairn_bpf& object, int64_t limit, std::optional<Uprobes> probes)
      : object_(&object), limit_(limit), probes_(std::move(probes)) {}
  void SetCallsLeft(int64_t count);

  cairn_bpf* object_;
  int64_t limit_;
  std::optional<Uprobes> probes_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_CALLS_CALL_PROBES_H_
