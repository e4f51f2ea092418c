#include "absl/strings/str_format.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"
#include "userspace/capture/capture.h"
#include "userspace/capture/readiness.h"
#include "userspace/cli/command.h"

namespace cairn {
namespace {

using CheckResult = ReadinessCheck::Result;

// The one sure test. The events are never enabled, so nothing is sampled.
ReadinessCheck TryToLoad() {
  const absl::Status opened =
      Capture::Open({.sampling = Sampling{*FindEventType("cpu-clock"), 1},
                     .warn = PrintWarning})
          .status();
  if (opened.ok()) {
    return {"BPF programs", CheckResult::kGood, "they load and attach"};
  }
  return {"BPF programs", CheckResult::kBlocking,
          std::string(opened.message())};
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
    if (is_ready()) checks.push_back(TryToLoad());
    std::string report;
    for (const ReadinessCheck& check : checks) {
      absl::StrAppendFormat(&report, "%-8s %-13s %s\n", Verdict(check.result),
                            check.subject, check.finding);
    }
    report += is_ready() ? "Ready to record.\n" : "Not ready to record.\n";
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
