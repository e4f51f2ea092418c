#include "userspace/capture/perf/perf_event.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "userspace/base/clock.h"
#include "userspace/base/errors.h"
#include "userspace/base/file.h"
#include "userspace/base/status_macros.h"
#include "userspace/capture/perf/tracepoints.h"
#include "userspace/capture/readiness.h"

namespace cairn {
namespace {

constexpr uint32_t kSoftware = PERF_TYPE_SOFTWARE;
constexpr uint32_t kHardware = PERF_TYPE_HARDWARE;

struct KnownEvent {
  const char* name;
  const char* alias;
  uint32_t type;
  uint64_t config;
};

constexpr KnownEvent kKnownEvents[] = {
    {"cpu-clock", nullptr, kSoftware, PERF_COUNT_SW_CPU_CLOCK},
    {"task-clock", nullptr, kSoftware, PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", "faults", kSoftware, PERF_COUNT_SW_PAGE_FAULTS},
    {"minor-faults", nullptr, kSoftware, PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", nullptr, kSoftware, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {"context-switches", "cs", kSoftware, PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cpu-migrations", "migrations", kSoftware, PERF_COUNT_SW_CPU_MIGRATIONS},
    {"alignment-faults", nullptr, kSoftware, PERF_COUNT_SW_ALIGNMENT_FAULTS},
    {"emulation-faults", nullptr, kSoftware, PERF_COUNT_SW_EMULATION_FAULTS},
    {"cycles", "cpu-cycles", kHardware, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", nullptr, kHardware, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", nullptr, kHardware, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", nullptr, kHardware, PERF_COUNT_HW_CACHE_MISSES},
    {"branches", "branch-instructions", kHardware,
     PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", nullptr, kHardware, PERF_COUNT_HW_BRANCH_MISSES},
    {"bus-cycles", nullptr, kHardware, PERF_COUNT_HW_BUS_CYCLES},
    {"ref-cycles", nullptr, kHardware, PERF_COUNT_HW_REF_CPU_CYCLES},
    {"stalled-cycles-frontend", nullptr, kHardware,
     PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"stalled-cycles-backend", nullptr, kHardware,
     PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
};

std::optional<int64_t> KernelSetting(const std::string& name) {
  int64_t value = 0;
  if (!absl::SimpleAtoi(ReadFile("/proc/sys/kernel/" + name).value_or(""),
                        &value)) {
    return std::nullopt;
  }
  return value;
}

absl::StatusOr<UniqueFd> OpenOnCpu(perf_event_attr attributes, int cpu,
                                   absl::string_view name) {
  attributes.size = sizeof(attributes);
  UniqueFd event(syscall(SYS_perf_event_open, &attributes, /*pid=*/-1, cpu,
                         /*group_fd=*/-1, PERF_FLAG_FD_CLOEXEC));
  if (event.valid()) return event;
  const int error = errno;
  if (error == ENODEV) {
    return absl::UnavailableError(absl::StrCat("CPU ", cpu, " is offline"));
  }
  if (attributes.type == kHardware &&
      (error == ENOENT || error == EOPNOTSUPP)) {
    return absl::UnimplementedError(
        absl::StrCat("this machine has no PMU that can sample ", name));
  }
  if (error == ENOSYS) return NoPerfEventsError();
  if (error == EACCES && KernelSetting("perf_event_paranoid") > 2) {
    return absl::PermissionDeniedError(
        "with kernel.perf_event_paranoid above 2 this kernel opens perf events "
        "only for CAP_SYS_ADMIN; run sysctl kernel.perf_event_paranoid=2, or " +
        HowToGetCapabilities({"SYS_ADMIN"}));
  }
  return ErrnoError(
      absl::StrCat("cannot open the ", name, " event on CPU ", cpu), error);
}

// Past this the kernel would throttle, and drop samples uncounted.
absl::Status CheckRate(uint64_t rate) {
  const uint64_t limit =
      KernelSetting("perf_event_max_sample_rate").value_or(-1);
  if (rate > limit) {
    return absl::OutOfRangeError(absl::StrCat(
        rate, " samples a second is above this kernel's limit of ", limit,
        "; lower -F or raise kernel.perf_event_max_sample_rate"));
  }
  return absl::OkStatus();
}

}  // namespace

bool EventType::counts_nanoseconds() const {
  return type == kSoftware && (config == PERF_COUNT_SW_CPU_CLOCK ||
                               config == PERF_COUNT_SW_TASK_CLOCK);
}

bool EventType::may_come_as_nmi() const { return type == kHardware; }

bool EventType::is_tracepoint() const { return type == PERF_TYPE_TRACEPOINT; }

absl::StatusOr<EventType> FindEventType(absl::string_view name) {
  const absl::string_view stem = name.substr(0, name.find(':'));
  for (const KnownEvent& event : kKnownEvents) {
    if (stem != event.name && (event.alias == nullptr || stem != event.alias)) {
      continue;
    }
    if (stem == name) return EventType{event.name, event.type, event.config};
    return UsageError(absl::StrCat("-e takes no modifier such as '",
                                   name.substr(stem.size()), "'; use -e ",
                                   stem));
  }
  if (stem != name) {
    ASSIGN_OR_RETURN(const uint64_t id, FindTracepoint(name));
    return EventType{std::string(name), PERF_TYPE_TRACEPOINT, id};
  }
  return UsageError(
      absl::StrCat("unknown event '", name, "'; the events are ",
                   absl::StrJoin(kKnownEvents, ", ",
                                 [](std::string* out, const KnownEvent& event) {
                                   *out += event.name;
                                 }),
                   ", and tracepoints such as sched:sched_switch"));
}

uint64_t Sampling::FixedPeriod() const {
  return period == 0 && event.counts_nanoseconds() ? kNanosPerSecond / frequency
                                                   : period;
}

absl::Status NoPerfEventsError() {
  return absl::FailedPreconditionError(
      "perf_event_open is not available; the kernel needs "
      "CONFIG_PERF_EVENTS, and no seccomp filter may block the call");
}

absl::StatusOr<UniqueFd> OpenSamplingEvent(const Sampling& sampling, int cpu,
                                           SampleProgram program) {
  const uint64_t period = sampling.FixedPeriod();
  RETURN_IF_ERROR(
      CheckRate(sampling.period != 0 && sampling.event.counts_nanoseconds()
                    ? kNanosPerSecond / period
                    : sampling.frequency));
  perf_event_attr attributes{};
  attributes.type = sampling.event.type;
  attributes.config = sampling.event.config;
  attributes.disabled = 1;
  attributes.freq = period == 0;
  attributes.sample_period = period == 0 ? sampling.frequency : period;
  // Some PMUs refuse to leave out idle time; BPF drops it in any case.
  attributes.exclude_idle =
      !program.wants_idle_task && sampling.event.counts_nanoseconds();
  ASSIGN_OR_RETURN(UniqueFd event,
                   OpenOnCpu(attributes, cpu, sampling.event.name));
  if (ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, program.fd) != 0) {
    if (sampling.event.is_tracepoint() && errno == EINVAL) {
      return absl::FailedPreconditionError(
          sampling.event.name +
          " is a kprobe or a uprobe; -e takes the kernel's own tracepoints, "
          "and 'cairn trace' a program's function");
    }
    return ErrnoError("cannot attach the BPF program to a perf event");
  }
  return event;
}

absl::StatusOr<UniqueFd> OpenTaskEvent(int cpu, uint32_t wake_bytes) {
  perf_event_attr attributes{};
  attributes.type = kSoftware;
  attributes.config = PERF_COUNT_SW_DUMMY;
  attributes.disabled = 1;
  // Never build_id: many kernels then also flag other tools' records as having
  // one, and perf misreads those.
  attributes.mmap = attributes.mmap2 = 1;
  attributes.comm = attributes.comm_exec = attributes.task = 1;
  attributes.sample_id_all = 1;
  attributes.sample_type = PERF_SAMPLE_TIME;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  attributes.watermark = 1;
  attributes.wakeup_watermark = wake_bytes;
  return OpenOnCpu(attributes, cpu, "mapping");
}

void SetEventEnabled(const UniqueFd& event, bool enabled) {
  ioctl(event.get(), enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
        0);
}

void EnableOutOfStep(const Sampling& sampling,
                     const std::vector<const UniqueFd*>& events) {
  constexpr uint64_t kLongestSpreadNs = 10 * kNanosPerMilli;
  const uint64_t spread_ns =
      sampling.event.counts_nanoseconds()
          ? std::min(sampling.FixedPeriod(), kLongestSpreadNs)
          : 0;
  int64_t due_ns = MonotonicNanos();
  for (const UniqueFd* event : events) {
    // The gaps can be microseconds, which is shorter than any sleep.
    while (MonotonicNanos() < due_ns) {
    }
    SetEventEnabled(*event, true);
    due_ns += spread_ns / events.size();
  }
}

}  // namespace cairn
