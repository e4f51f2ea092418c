#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/cli/capture_flags.h"
#include "userspace/cli/command.h"
#include "userspace/cli/summary.h"
#include "userspace/query/load/inputs.h"
#include "userspace/trace/find/binary_finder.h"
#include "userspace/trace/float_savers.h"
#include "userspace/trace/trace_output.h"

namespace cairn {
namespace {

constexpr int64_t kPrintIntervalNs = 20 * kNanosPerMilli;

class TraceCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Argument("BINARY:FUNCTION", &probe_,
                   "A program or library, and a function in it, mangled or "
                   "not; * stands for any text");
    capture_.DeclareTarget(flags);
    flags.Option("--json", "", &json_, "Print a JSON object for each call");
    flags.Option("--float-args", "", &with_floats_,
                 "Also get the arguments in floating-point registers, at two "
                 "context switches a call");
    flags.Option("-n,--calls", "CALLS", &limit_, "Stop after this many calls");
    flags.Option("-o,--output", "FILE", &output_,
                 "Count calls per stack: a raw profile, or by its ending "
                 ".html, .svg, .folded or .pb.gz");
    capture_.DeclareRun(flags);
    capture_.DeclareStacks(flags);
    flags.Option("--debug-dir", "DIR", &debug_dirs_,
                 "Also look here for debug files");
    flags.Footer(
        "Examples:\n"
        "  sudo cairn trace ./app:parse -- ./app input     each call, with its "
        "stack\n"
        "  sudo cairn trace -p 1234 --json -n 10 app:'db::Table::find(int)'\n"
        "  sudo cairn trace -d 5 -o calls.html libz:deflate   who calls it");
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(SessionOptions options, capture_.ToOptions());
    RETURN_IF_ERROR(CheckDebugDirs(debug_dirs_));
    options.pipeline.debug_dirs = debug_dirs_;
    if (limit_ && *limit_ < 1) return UsageError("-n takes a number above 0");
    RETURN_IF_ERROR(PlanProbes(options));
    const SymbolizerOptions naming{.debug_dirs = debug_dirs_,
                                   .messages = PrintedMessages()};
    ASSIGN_OR_RETURN(const auto output,
                     TraceOutput::Open(output_, json_, functions_, naming));
    if (output->saves_profile()) WarnOfMisleadingEnding(*output_);
    if (output->needs_standard_output()) options.command_output = STDERR_FILENO;
    options.pipeline.on_sample = [&](const Sample& sample,
                                     const SampleEvent& event) {
      output->Add(sample, event);
    };
    ASSIGN_OR_RETURN(const auto session, Session::Open(std::move(options)));
    std::unique_ptr<FloatSavers> float_savers;
    if (WantsFloats()) {
      ASSIGN_OR_RETURN(float_savers,
                       FloatSavers::Start(session->capture().calls()));
    }
    RETURN_IF_ERROR(Trace(*session, *output));
    Recording recording = session->Finish();
    const std::optional<Diagnosis> diagnosis =
        session->Diagnose(recording.profile.info);
    RETURN_IF_ERROR(output->Finish(recording));
    if (output->saves_profile()) {
      PrintRecordingSummary(recording.profile, *output_, diagnosis);
    } else {
      PrintCallCounts(recording.profile, diagnosis);
    }
    return session->exit_status();
  }

 private:
  absl::Status PlanProbes(SessionOptions& options) {
    ASSIGN_OR_RETURN(const ProbeSpec spec, ParseProbeSpec(probe_));
    ASSIGN_OR_RETURN(const Target target, FindTarget(options));
    const bool is_one_program =
        !target.pids.empty() || !target.names.empty() || target.named_cgroup;
    ASSIGN_OR_RETURN(
        const OpenBinary binary,
        FindBinary(spec.binary, is_one_program ? PresentPids(target)
                                               : std::vector<uint32_t>()));
    binary_path_ = binary.path;
    auto functions = FindTracedFunctions(
        binary, spec.function,
        {.debug_dirs = debug_dirs_,
         .with_arguments = TraceOutput::PrintsCalls(output_, json_),
         .with_floats = with_floats_,
         .warn = PrintWarning});
    if (!functions.ok()) return WithContext(functions.status(), spec.binary);
    functions_ = *std::move(functions);

    CaptureOptions& capture = options.capture;
    capture.calls = {.file = binary.file,
                     .limit = limit_.value_or(CAIRN_NO_CALL_LIMIT)};
    for (const TracedFunction& function : functions_) {
      capture.calls->sites.push_back(
          {function.offset, function.plan.for_probe()});
    }

    return absl::OkStatus();
  }

  bool WantsFloats() const {
    return std::ranges::any_of(functions_, [](const TracedFunction& function) {
      return function.plan.for_probe().wants_floats != 0;
    });
  }

  void Announce() const {
    PrintNote(
        absl::StrCat("tracing ", functions_[0].declaration,
                     functions_.size() > 1
                         ? absl::StrCat(" and ", functions_.size() - 1, " more")
                         : "",
                     " in ", binary_path_));
  }

  absl::Status Trace(Session& session, TraceOutput& output) const {
    // Ahead of a command's own output; otherwise only once no call is missed.
    if (!capture_.command.empty()) Announce();
    RETURN_IF_ERROR(session.Start());
    if (capture_.command.empty()) Announce();
    Pipeline& pipeline = session.pipeline();
    pipeline.profile().info.Set(Property::kCommand, "calls to " + probe_);
    bool goes_on = true;
    while (goes_on && session.RunUntil(MonotonicNanos() + kPrintIntervalNs)) {
      const Profile& profile = pipeline.profile();
      RETURN_IF_ERROR(output.Flush(profile, pipeline.Origins()));
      goes_on = !output.reader_has_gone() &&
                std::cmp_less(profile.info.Get(Counter::kTaken),
                              limit_.value_or(CAIRN_NO_CALL_LIMIT));
    }
    return absl::OkStatus();
  }

  std::string probe_;
  CaptureFlags capture_;
  bool json_ = false;
  bool with_floats_ = false;
  std::optional<int64_t> limit_;
  std::optional<std::string> output_;
  std::vector<std::string> debug_dirs_;
  std::string binary_path_;
  std::vector<TracedFunction> functions_;
};

[[maybe_unused]] const bool kTraceIsRegistered = RegisterCommand<TraceCommand>(
    80, "trace", "Show each call to a function, with its arguments and stack");

}  // namespace
}  // namespace cairn
