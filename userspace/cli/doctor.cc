#include <unistd.h>

#include <algorithm>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "userspace/agent/cgroup_labeler.h"
#include "userspace/base/file.h"
#include "userspace/base/namespaces.h"
#include "userspace/base/status_macros.h"
#include "userspace/capture/capture.h"
#include "userspace/capture/kernel_features.h"
#include "userspace/capture/perf/tracepoints.h"
#include "userspace/capture/readiness.h"
#include "userspace/cli/command.h"

namespace cairn {
namespace {

using CheckResult = ReadinessCheck::Result;

ReadinessCheck Feature(const char* subject, const absl::Status& probed) {
  if (probed.ok()) return {subject, CheckResult::kGood, "available"};
  return {subject, CheckResult::kLimited,
          absl::StrCat("not available: ", probed.message())};
}

// Loading is the one sure test. The events are never enabled, so nothing is
// sampled.
std::vector<ReadinessCheck> TryFeatures() {
  absl::Status full = ProbeFullPrograms();
  std::string warning;
  const absl::StatusOr<std::unique_ptr<Capture>> capture =
      Capture::Open({.sampling = Sampling{*FindEventType("cpu-clock"), 1},
                     .warn = [&](const std::string& text) { warning = text; }});
  if (!capture.ok()) {
    return {{"BPF programs", CheckResult::kBlocking,
             std::string(capture.status().message())}};
  }
  if (full.ok() && !(*capture)->walks_interpreters())
    full = absl::UnknownError(warning);
  return {{"BPF programs", CheckResult::kGood, "they load and attach"},
          Feature("native stacks", absl::OkStatus()),
          {"JIT runtimes", CheckResult::kGood,
           full.ok() ? "available"
                     : "available, from a stack copy for each sample"},
          Feature("interpreters", full),
          Feature("--off-cpu", full.ok() ? ProbeOffCpu() : full),
          Feature("trace", ProbeTracing()),
          Feature("--alloc", ProbeTracing().ok() ? OpenTracefs(W_OK).status()
                                                 : ProbeTracing()),
          Feature("agent labels", CheckCgroupLabels())};
}

const char* Conclusion(bool is_ready) {
  if (!is_ready) return "Not ready to record.\n";
  return PrivateNamespace(kPidNamespace) == 0
             ? "Ready to record.\n"
             : "Can record the processes of this PID "
               "namespace, and no others.\n";
}

const char* Verdict(CheckResult result) {
  if (result == CheckResult::kGood) return "ok";
  return result == CheckResult::kLimited ? "warning" : "FAILED";
}

class DoctorCommand : public Command {
 public:
  void Declare(Flags& /*flags*/) override {}

  absl::StatusOr<int> Run() override {
    std::vector<ReadinessCheck> checks = CheckReadiness();
    const auto is_ready = [&] {
      return std::ranges::count(checks, CheckResult::kBlocking,
                                &ReadinessCheck::result) == 0;
    };
    if (is_ready())
      std::ranges::move(TryFeatures(), std::back_inserter(checks));
    std::string report;
    for (const ReadinessCheck& check : checks) {
      absl::StrAppendFormat(&report, "%-8s %-13s %s\n", Verdict(check.result),
                            check.subject, check.finding);
    }
    report += Conclusion(is_ready());
    RETURN_IF_ERROR(WriteAll(STDOUT_FILENO, report));
    return is_ready() ? 0 : 1;
  }
};

[[maybe_unused]] const bool kDoctorIsRegistered =
    RegisterCommand<DoctorCommand>(
        100, "doctor",
        "Check that this machine can record, and say what to change");

}  // namespace
}  // namespace cairn
