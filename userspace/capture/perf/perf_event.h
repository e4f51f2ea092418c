#ifndef CAIRN_USERSPACE_CAPTURE_PERF_PERF_EVENT_H_
#define CAIRN_USERSPACE_CAPTURE_PERF_PERF_EVENT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "userspace/base/unique_fd.h"

namespace cairn {

// Something the kernel can count, under perf's name for it.
struct EventType {
  std::string name;
  uint32_t type = 0;
  uint64_t config = 0;

  bool counts_nanoseconds() const;
  bool may_come_as_nmi() const;
  bool is_tracepoint() const;
};

// A name with a colon is a tracepoint's.
absl::StatusOr<EventType> FindEventType(absl::string_view name);

struct Sampling {
  EventType event;
  uint64_t frequency = 0;  // Per second on each CPU, unless `period` is set.
  uint64_t period = 0;     // Events per sample.

  // 0 if the kernel varies it to hold the frequency.
  uint64_t FixedPeriod() const;
};

// The loaded BPF program that takes samples.
struct SampleProgram {
  int fd;
  // It looks at the idle task too, for the interrupts that this serves.
  bool wants_idle_task;
};

// What ENOSYS from perf_event_open means.
absl::Status NoPerfEventsError();

// Both fail with kUnavailable if the CPU is offline.

// A disabled event that runs the BPF program at each sample on `cpu`. A
// tracepoint's runs it at once, at every hit on every CPU.
absl::StatusOr<UniqueFd> OpenSamplingEvent(const Sampling& sampling, int cpu,
                                           SampleProgram program);
// An event that reports code being mapped, and forks, execs and exits. Its
// reader is woken for every `wake_bytes` of records.
absl::StatusOr<UniqueFd> OpenTaskEvent(int cpu, uint32_t wake_bytes);

void SetEventEnabled(const UniqueFd& event, bool enabled);

// Enables the sampling events of several CPUs, with their timers spread over a
// period. A sample holds up its thread, and so any thread that waits for that
// one. Were the other's CPU sampled just then, it would always be found idle.
void EnableOutOfStep(const Sampling& sampling,
                     const std::vector<const UniqueFd*>& events);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_PERF_PERF_EVENT_H_
