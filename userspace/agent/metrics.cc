#include "userspace/agent/metrics.h"

#include <unistd.h>

#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "userspace/base/clock.h"
#include "userspace/base/proc_status.h"
#include "userspace/profile/stop_reason.h"

namespace cairn {
namespace {

struct FigureText {
  Figure figure;
  absl::string_view name;
  const char* help;
  const char* label = "";
  // The series that start at 0, so that a rate shows their first rise.
  const char* usual_values = "";
};

constexpr FigureText kFigureTexts[] = {
    {Figure::kSamples, "cairn_samples_total", "Samples read from the kernel."},
    {Figure::kLostSamples, "cairn_samples_lost_total",
     "Samples that were taken and are in no stored profile.", "cause",
     "ring_full over_budget no_scratch malformed_record agent_backlog "
     "write_failed"},
    {Figure::kStackWalks, "cairn_stack_walks_total",
     "User stacks, by how their walk ended.", "stop_reason", "complete"},
    {Figure::kCompleteShare, "cairn_complete_stacks_ratio",
     "The share of user stacks that reached their entry frame."},
    {Figure::kProfiles, "cairn_profiles_total", "Profiles closed."},
    {Figure::kDroppedProfiles, "cairn_profiles_dropped_total",
     "Profiles removed from the folder, or never stored.", "cause",
     "keep disk_full write_failed agent_backlog"},
    {Figure::kStoredBytes, "cairn_stored_bytes",
     "Disk space that the stored profiles take."},
    {Figure::kPushRequests, "cairn_push_requests_total", "Push requests.",
     "result", "accepted retried split rejected too_large"},
    {Figure::kUnpushedProfiles, "cairn_push_dropped_profiles_total",
     "Stored profiles of which some or all will never be pushed.", "cause",
     "spool_full too_old unreadable rejected too_large"},
    {Figure::kWaitingProfiles, "cairn_push_waiting_profiles",
     "Profiles that wait to be pushed."},
    {Figure::kOtlpRequests, "cairn_otlp_requests_total", "OTLP requests.",
     "result", "accepted retried partial rejected too_large"},
    {Figure::kOtlpDroppedProfiles, "cairn_otlp_dropped_profiles_total",
     "Stored profiles of which some or all will never reach the OTLP server.",
     "cause", "spool_full unreadable rejected too_large"},
    {Figure::kOtlpWaitingProfiles, "cairn_otlp_waiting_profiles",
     "Profiles that wait to be sent over OTLP."},
    {Figure::kScrapes, "cairn_scrapes_total", "Requests for a profile.",
     "result", "served refused abandoned"},
    {Figure::kMemoryLimit, "cairn_memory_limit_bytes",
     "What --max-memory allows."},
    {Figure::kReducedFrames, "cairn_memory_limit_frames_total",
     "Frames that went without detail, to keep to --max-memory.", "without",
     "lines names"},
    {Figure::kEarlyProfiles, "cairn_profiles_closed_early_total",
     "Profiles that were full before their interval ended."},
    {Figure::kCpuSeconds, "process_cpu_seconds_total",
     "The agent's user and system CPU time."},
    {Figure::kResidentBytes, "process_resident_memory_bytes",
     "The agent's resident memory."},
    {Figure::kOpenDescriptors, "process_open_fds",
     "The agent's open file descriptors."},
    {Figure::kStartTime, "process_start_time_seconds",
     "When the agent started, in seconds since 1970."},
};

double InSeconds(int64_t nanos) {
  return static_cast<double>(nanos) / kNanosPerSecond;
}

}  // namespace

uint64_t ResidentBytes() {
  const std::vector<uint32_t> kibibytes =
      ProcStatus(ProcView::System(), getpid()).Numbers("VmRSS");
  return kibibytes.empty() ? 0 : uint64_t{kibibytes[0]} << 10;
}

Metrics::Metrics() {
  for (const FigureText& text : kFigureTexts) {
    for (const absl::string_view value :
         absl::StrSplit(text.usual_values, ' ')) {
      Add(text.figure, value, 0);
    }
  }
  Set(Figure::kStartTime, InSeconds(UnixNanos()));
}

void Metrics::Add(Figure figure, absl::string_view label, double amount) {
  const std::lock_guard lock(mutex_);
  values_[figure][std::string(label)] += amount;
}

void Metrics::Set(Figure figure, double value) {
  const std::lock_guard lock(mutex_);
  values_[figure][""] = value;
}

double Metrics::Get(Figure figure, absl::string_view label) const {
  const std::lock_guard lock(mutex_);
  const auto& series = values_.at(figure);
  const auto found = series.find(std::string(label));
  return found == series.end() ? 0 : found->second;
}

double Metrics::Total(Figure figure) const {
  const std::lock_guard lock(mutex_);
  double total = 0;
  for (const auto& [label, value] : values_.at(figure)) total += value;
  return total;
}

void Metrics::MeasureNow() {
  const double complete =
      Get(Figure::kStackWalks, StopReasonName(CAIRN_STOP_COMPLETE));
  const double walks = Total(Figure::kStackWalks);
  Set(Figure::kCompleteShare, walks == 0 ? 1 : complete / walks);
  Set(Figure::kCpuSeconds, InSeconds(ReadClock(CLOCK_PROCESS_CPUTIME_ID)));
  Set(Figure::kResidentBytes, static_cast<double>(ResidentBytes()));
  Set(Figure::kOpenDescriptors, NumberedEntries("/proc/self/fd").size());
}

std::string Metrics::Render() {
  MeasureNow();
  const std::lock_guard lock(mutex_);
  std::string page;
  for (const FigureText& text : kFigureTexts) {
    absl::StrAppendFormat(
        &page, "# HELP %s %s\n# TYPE %s %s\n", text.name, text.help, text.name,
        absl::EndsWith(text.name, "_total") ? "counter" : "gauge");
    for (const auto& [label, value] : values_[text.figure]) {
      absl::StrAppendFormat(
          &page, "%s%s %.15g\n", text.name,
          label.empty() ? ""
                        : absl::StrFormat("{%s=\"%s\"}", text.label, label),
          value);
    }
  }
  return page;
}

}  // namespace cairn
