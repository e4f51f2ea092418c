#include <unistd.h>

#include <cstdio>

#include "absl/strings/str_format.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"
#include "userspace/cli/capture_flags.h"
#include "userspace/cli/command.h"
#include "userspace/cli/summary.h"
#include "userspace/profile/metric.h"
#include "userspace/query/load/inputs.h"
#include "userspace/recorder/recording_file.h"
#include "userspace/recorder/waker_landmarks.h"

namespace cairn {
namespace {

constexpr int64_t kFlushIntervalNs = 500 * kNanosPerMilli;
constexpr int64_t kDefaultWaitThresholdUs = 200;
constexpr int64_t kHighestWaitThresholdUs = 100'000;
constexpr int64_t kHighestAllocInterval = int64_t{1} << 32;

// A line that rewrites itself, on a terminal that no command is writing to.
class ProgressLine {
 public:
  explicit ProgressLine(bool wanted)
      : shown_(wanted && isatty(STDERR_FILENO)) {}
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (shown_) fputs("\r\033[K", stderr);
  }

  void Show(const ProfileInfo& info) const {
    if (!shown_) return;
    absl::FPrintF(stderr, "\rRecording: %d s, %s samples. Ctrl-C stops.\033[K",
                  info.duration_ns / kNanosPerSecond,
                  WithCommas(info.Get(Counter::kTaken)));
  }

 private:
  bool shown_;
};

class RecordCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    capture_.DeclareTarget(flags);
    flags.Option("-o,--output", "FILE", &output_,
                 "A raw profile (default profile.cairn), or by its ending "
                 ".html, .svg, .folded or .pb.gz");
    flags.Option("-F,--freq", "HZ", &frequency_,
                 "Samples a second on each CPU (default 999 for a command, "
                 "-p or --comm, otherwise 99)");
    flags.Option(
        "-e,--event", "EVENT", &event_,
        "What to sample: cpu-clock (default), page-faults, "
        "cycles and others, or a tracepoint such as sched:sched_switch");
    flags.Option("-c,--count", "N", &period_,
                 "A sample every N events, in place of -F");
    flags.Option("-C,--cpu", "CPUS", &cpus_, "Only these CPUs, such as 0,2-5");
    flags.Option(
        "--off-cpu", "", &off_cpu_,
        "Add where threads wait, and for how long, to the CPU profile");
    flags.Option("--off-cpu-threshold", "US", &wait_threshold_us_,
                 "Thin out waits under this many microseconds (default 200; 0 "
                 "keeps all)");
    flags.Option("--wakers", "", &wakers_,
                 "With --off-cpu, also keep the stack that ended each wait");
    flags.Option("--alloc", "", &alloc_,
                 "Add who allocates and who leaks; every call of malloc or "
                 "free then takes a microsecond or more");
    flags.Option("--alloc-interval", "BYTES", &alloc_interval_,
                 "Sample one allocation in this many bytes, on average "
                 "(default 524288; 1 keeps all)");
    capture_.DeclareRun(flags);
    capture_.DeclareStacks(flags);
    flags.Option("--no-symbolize", "", &no_symbolize_,
                 "Leave the naming to 'cairn symbolize'");
    flags.Option("--debug-dir", "DIR", &debug_dirs_,
                 "Also look here for debug files");
    flags.Footer(
        "Examples:\n"
        "  sudo cairn record -d 10 -o flame.html    the whole system\n"
        "  sudo cairn record -- make -j8            a command and its "
        "children\n"
        "  sudo cairn record -p 1234                a process, until Ctrl-C\n"
        "  sudo cairn record -p 1234 --children     a server and its workers\n"
        "  sudo cairn record --unit nginx -d 10     a service\n"
        "  sudo cairn record --alloc -- ./app       then: cairn report "
        "--metric live\n"
        "\n"
        "With --off-cpu, reading commands still show the CPU profile; --metric "
        "off-cpu\n"
        "shows the waits, and --metric wall both. Timing a context switch "
        "takes 1 us or\n"
        "more of CPU time, which the CPU profile shows under "
        "finish_task_switch.");
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(SessionOptions options, capture_.ToOptions());
    RETURN_IF_ERROR(CheckDebugDirs(debug_dirs_));
    options.pipeline.debug_dirs = debug_dirs_;
    RETURN_IF_ERROR(SetSampling(options));
    RETURN_IF_ERROR(SetWaits(options.capture));
    RETURN_IF_ERROR(SetAllocations(options));
    ASSIGN_OR_RETURN(const auto file, RecordingFile::Create(output_));
    WarnOfMisleadingEnding(output_);
    if (NamesStandardOutput(output_)) options.command_output = STDERR_FILENO;
    options.pipeline.on_sample = [&](const Sample& sample, const SampleEvent&) {
      file->AddSample(sample);
    };
    ASSIGN_OR_RETURN(const auto session, Session::Open(std::move(options)));
    RETURN_IF_ERROR(session->Start());
    RETURN_IF_ERROR(Record(*session, *file));

    Recording recording = session->Finish();
    const std::optional<Diagnosis> diagnosis =
        session->Diagnose(recording.profile.info);
    Symbolizer symbolizer({.debug_dirs = debug_dirs_,
                           .messages = PrintedMessages(),
                           .postpone_files = no_symbolize_,
                           .cache_bytes = 0,
                           .cache_descriptors = 0});
    RETURN_IF_ERROR(file->Finish(recording, symbolizer));
    PrintRecordingSummary(recording.profile, output_, diagnosis);
    return session->exit_status();
  }

 private:
  absl::Status SetSampling(SessionOptions& options) const {
    CaptureOptions& capture = options.capture;
    const bool is_narrow =
        !options.pids.empty() || !options.process_names.empty() ||
        (!options.command.empty() && !options.names_target());
    Sampling sampling;
    ASSIGN_OR_RETURN(sampling.event, FindEventType(event_));
    ASSIGN_OR_RETURN(sampling.frequency,
                     ToFrequency(frequency_.value_or(is_narrow ? 999 : 99)));
    if (sampling.event.is_tracepoint()) {
      if (frequency_) {
        return UsageError(
            "-F does not go with a tracepoint; -c N samples one hit in N");
      }
      sampling.period = 1;
    }
    if (period_) {
      if (frequency_) return UsageError("give only one of -F and -c");
      if (*period_ < 1) return UsageError("-c takes a number above 0");
      sampling.period = *period_;
    }
    capture.sampling = sampling;
    if (cpus_) {
      ASSIGN_OR_RETURN(capture.cpus, ParseCpuList(*cpus_));
    }
    return absl::OkStatus();
  }

  absl::Status SetWaits(CaptureOptions& capture) const {
    if (!off_cpu_) {
      if (wakers_) return UsageError("--wakers needs --off-cpu");
      return wait_threshold_us_
                 ? UsageError("--off-cpu-threshold needs --off-cpu")
                 : absl::OkStatus();
    }
    if (!capture.sampling->event.counts_nanoseconds()) {
      return UsageError("--off-cpu adds waits to CPU time, which -e " + event_ +
                        " does not count; leave out -e");
    }
    if (cpus_)
      return UsageError(
          "--off-cpu cannot go with -C: a waiting thread is on no CPU");
    const int64_t micros = wait_threshold_us_.value_or(kDefaultWaitThresholdUs);
    if (micros < 0 || micros > kHighestWaitThresholdUs) {
      return UsageError(absl::StrFormat(
          "--off-cpu-threshold must be from 0 to %d", kHighestWaitThresholdUs));
    }
    capture.wait_threshold_ns = micros * 1000;
    if (wakers_) {
      ASSIGN_OR_RETURN(capture.wakers, FindWakerLandmarks());
    }
    return absl::OkStatus();
  }

  absl::Status SetAllocations(SessionOptions& options) const {
    if (!alloc_) {
      return alloc_interval_ ? UsageError("--alloc-interval needs --alloc")
                             : absl::OkStatus();
    }
    if (options.whole_system ||
        (options.command.empty() && !options.names_target())) {
      return UsageError(
          "--alloc would slow every process on the host; give it a command, -p "
          "or another target");
    }
    const int64_t bytes = alloc_interval_.value_or(kDefaultAllocInterval);
    if (bytes < 1 || bytes > kHighestAllocInterval) {
      return UsageError(
          absl::StrFormat("--alloc-interval must be from 1 to %d bytes",
                          kHighestAllocInterval));
    }
    options.capture.alloc_interval = bytes;
    return absl::OkStatus();
  }

  absl::Status Record(Session& session, RecordingFile& file) const {
    ProfileInfo& info = session.pipeline().profile().info;
    info.set_awaits_names(no_symbolize_);
    // Only the program: its arguments may hold secrets.
    if (!capture_.command.empty()) {
      info.Set(Property::kCommand, capture_.command[0]);
    }
    const ProgressLine progress(capture_.command.empty());
    do {
      const Profile& profile = session.pipeline().profile();
      RETURN_IF_ERROR(file.Flush(profile));
      progress.Show(profile.info);
    } while (session.RunUntil(MonotonicNanos() + kFlushIntervalNs));
    return absl::OkStatus();
  }

  CaptureFlags capture_;
  std::string output_ = kDefaultProfile;
  std::optional<int64_t> frequency_;
  std::string event_ = "cpu-clock";
  std::optional<int64_t> period_;
  std::optional<std::string> cpus_;
  bool off_cpu_ = false;
  std::optional<int64_t> wait_threshold_us_;
  bool wakers_ = false;
  bool alloc_ = false;
  std::optional<int64_t> alloc_interval_;
  bool no_symbolize_ = false;
  std::vector<std::string> debug_dirs_;
};

[[maybe_unused]] const bool kRecordIsRegistered =
    RegisterCommand<RecordCommand>(
        10, "record", "Sample stacks: of the system, a process or a command");

}  // namespace
}  // namespace cairn
