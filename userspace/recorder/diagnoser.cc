#include "userspace/recorder/diagnoser.h"

#include <unistd.h>

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "userspace/base/namespaces.h"
#include "userspace/base/proc_status.h"
#include "userspace/base/text.h"
#include "userspace/capture/readiness.h"
#include "userspace/profile/metric.h"
#include "userspace/profile/views/statistics.h"

namespace cairn {
namespace {

// Fewer say nothing of where time goes.
constexpr uint64_t kFewSamples = 20;
// Nor do these, if they are the odd moments of a target that was hardly awake.
constexpr uint64_t kFewSamplesOfASleeper = 100;
constexpr double kSleepersShareOfCpu = 0.01;
// Starting and ending a command can take much of this.
constexpr int64_t kShortRunNs = 100 * kNanosPerMilli;
// /proc counts in ticks of 10 ms.
constexpr int64_t kNotableCpuNs = 50 * kNanosPerMilli;

// Fields of /proc/PID/stat: its own user and system time, then its reaped
// children's.
constexpr size_t kOwnTimes = 14;
constexpr size_t kReapedTimes = 16;
constexpr size_t kEndOfTimes = 18;

int64_t SumTimes(const std::vector<uint32_t>& pids, size_t first_field) {
  uint64_t ticks = 0;
  for (const uint32_t pid : pids) {
    const std::vector<uint64_t> fields =
        ReadStatFields(absl::StrCat("/proc/", pid, "/stat"));
    for (size_t i = first_field; i < std::min(kEndOfTimes, fields.size());
         ++i) {
      ticks += fields[i];
    }
  }
  return ticks * (kNanosPerSecond / sysconf(_SC_CLK_TCK));
}

uint64_t StoredSamples(const ProfileInfo& info) {
  const uint64_t taken = info.Get(Counter::kTaken);
  return taken - std::min(taken, CountLost(info));
}

// Only for an event that counts time.
int64_t SampledTime(const ProfileInfo& info) {
  return info.Get(Counter::kTaken) * info.period;
}

bool IsCommand(const Target& target) {
  return !target.pids.empty() && target.pids[0] == target.launched_pid;
}

bool IsWholeSystem(const Target& target) {
  return target.pids.empty() && target.names.empty() && target.cgroup.empty() &&
         !target.named_cgroup;
}

}  // namespace

Diagnoser::Diagnoser(const CaptureOptions& options)
    : options_(options),
      target_(options.target),
      start_ns_(MonotonicNanos()),
      absences_(FindAbsences(target_)) {
  if (target_.pids.empty() || target_.with_children || IsCommand(target_)) {
    return;
  }
  left_out_ = DescendantsOf(target_.pids);
  descendants_cpu_ns_ = CpuTimeOfDescendants(left_out_);
}

std::optional<Diagnosis> Diagnoser::Diagnose(const ProfileInfo& info) const {
  if (std::optional<Diagnosis> children = BlameChildren(info)) return children;
  if (!IsNearlyEmpty(info)) return std::nullopt;
  if (CountLost(info) > StoredSamples(info)) {
    return Diagnosis{"most of the samples that were taken were lost",
                     "take fewer, with -F or -c, or raise --ring-size"};
  }
  const std::vector<uint32_t> present = PresentPids(target_);
  if (present.empty() && !absences_.empty() && StoredSamples(info) == 0) {
    const std::vector<Diagnosis> absences = FindAbsences(target_);
    if (!absences.empty()) return absences[0];
  }
  if (std::optional<Diagnosis> filter = BlameFilters(present)) return filter;
  return options_.sampling && info.event_is_time()
             ? BlameTime(info, !present.empty())
             : BlameEvent(info);
}

bool Diagnoser::IsNearlyEmpty(const ProfileInfo& info) const {
  const uint64_t stored = StoredSamples(info);
  // A single call, event or long wait may be the very answer.
  if (!options_.sampling || !info.event_is_time() ||
      options_.wait_threshold_ns || options_.alloc_interval) {
    return stored == 0;
  }
  return stored < kFewSamples || (stored < kFewSamplesOfASleeper &&
                                  Percent(SampledTime(info), info.duration_ns) <
                                      100 * kSleepersShareOfCpu);
}

int64_t Diagnoser::CpuTimeOfDescendants(
    const std::vector<uint32_t>& living) const {
  return SumTimes(target_.pids, kReapedTimes) + SumTimes(living, kOwnTimes);
}

std::optional<Diagnosis> Diagnoser::BlameChildren(
    const ProfileInfo& info) const {
  if (left_out_.empty()) return std::nullopt;
  Diagnosis diagnosis = {
      absl::StrCat("-p left out ",
                   Counted(left_out_.size(), "child process that was",
                           "child processes that were"),
                   " already running"),
      "add --children", IsNearlyEmpty(info)};
  const bool samples_all_time = options_.sampling && info.event_is_time() &&
                                !options_.cpus && !target_.uid;
  if (!diagnosis.is_nearly_empty && !samples_all_time) return std::nullopt;

  const int64_t used_ns = CpuTimeOfDescendants(left_out_) - descendants_cpu_ns_;
  // That includes later children, which were sampled. So it must be well more.
  const double sampled_share =
      samples_all_time ? Percent(SampledTime(info), info.duration_ns) : 0;
  if (used_ns >= kNotableCpuNs &&
      Percent(used_ns, MonotonicNanos() - start_ns_) > 2 * sampled_share) {
    absl::StrAppend(&diagnosis.why, ", and the children used ",
                    FormatDuration(used_ns), " of CPU time");
    return diagnosis;
  }
  // A parent that has ended takes the count of its children's time with it.
  const bool has_ended = std::ranges::any_of(
      target_.pids, [](uint32_t pid) { return ReadTaskName(pid).empty(); });
  return has_ended && diagnosis.is_nearly_empty ? std::optional(diagnosis)
                                                : std::nullopt;
}

std::optional<Diagnosis> Diagnoser::BlameFilters(
    const std::vector<uint32_t>& present) const {
  const auto is_anothers = [&](uint32_t pid) {
    const std::vector<uint32_t> uids =
        ProcStatus(ProcView::System(), pid).Numbers("Uid");
    return !uids.empty() && uids[0] != target_.uid;
  };
  if (target_.uid && target_.launched_pid == 0 && !present.empty() &&
      std::ranges::all_of(present, is_anothers)) {
    return Diagnosis{
        absl::StrCat("no process of the target runs as user ", *target_.uid),
        "leave out --user"};
  }
  if (!options_.cpus) return std::nullopt;
  const auto is_sampled = [&](int cpu) { return options_.cpus->contains(cpu); };
  if (std::ranges::all_of(OnlineCpus().value_or(CpuSet()), is_sampled)) {
    return std::nullopt;
  }
  const std::string sampled = absl::StrJoin(*options_.cpus, ",");
  const CpuSet allowed = AllowedCpus(present);
  if (allowed.empty() || std::ranges::any_of(allowed, is_sampled)) {
    return Diagnosis{"next to nothing of the target happened on CPU " + sampled,
                     "leave out -C"};
  }
  const std::string bound = absl::StrJoin(allowed, ",");
  return Diagnosis{absl::StrCat("the target is bound to CPU ", bound,
                                ", and only CPU ", sampled, " was sampled"),
                   "leave out -C, or use -C " + bound};
}

Diagnosis Diagnoser::BlameEvent(const ProfileInfo& info) const {
  const std::string during = " in " + FormatDuration(info.duration_ns);
  const std::string wider = !left_out_.empty()       ? ", or add --children"
                            : IsWholeSystem(target_) ? ""
                                                     : ", or use -a";
  if (!options_.sampling) {
    return {"the target never called that function" + during,
            "an inlined call cannot be seen; trace for longer" + wider};
  }
  if (info.period > 1) {
    return {absl::StrCat(info.event, " fired fewer than ",
                         WithCommas(info.period), " times on any CPU", during),
            "lower -c"};
  }
  return {absl::StrCat(info.event, " never fired in the target", during),
          "record for longer" + wider};
}

Diagnosis Diagnoser::BlameTime(const ProfileInfo& info,
                               bool has_processes) const {
  const std::string duration = FormatDuration(info.duration_ns);
  const uint64_t most = info.duration_ns / std::max<uint64_t>(info.period, 1);
  if (most < kFewSamples || info.duration_ns < kShortRunNs ||
      2 * StoredSamples(info) > most) {
    return {absl::StrFormat("%s is too short for %.4g Hz: a busy thread gives "
                            "about %s in that time",
                            duration, 1e9 / static_cast<double>(info.period),
                            Counted(most, "sample", "samples")),
            IsCommand(target_) ? "raise -F, or give the command more work"
                               : "record for longer, or raise -F"};
  }
  const std::string on_cpu =
      StoredSamples(info) == 0
          ? "never found on a CPU in " + duration
          : absl::StrCat("on a CPU for only about ",
                         FormatDuration(SampledTime(info)), " of ", duration);
  if (IsWholeSystem(target_)) {
    return {"the system was idle: its tasks were " + on_cpu,
            PrivateNamespace(kPidNamespace) != 0
                ? kPidNamespaceAdvice
                : "record while it is busy, or raise -F"};
  }
  if (!has_processes && target_.pids.empty()) {
    return {"the target's processes have ended, and were " + on_cpu,
            "record while they are busy, or raise -F"};
  }
  return {"the target slept or waited: it was " + on_cpu,
          absl::StrCat("'cairn record --off-cpu' shows where it waits",
                       left_out_.empty()
                           ? ""
                           : "; add --children for those of its children too")};
}

}  // namespace cairn
