#ifndef CAIRN_USERSPACE_EVENTS_SAMPLE_EVENT_H_
#define CAIRN_USERSPACE_EVENTS_SAMPLE_EVENT_H_

#include <array>
#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "cairn/walk.h"
#include "userspace/events/frames.h"
#include "userspace/events/runtime_events.h"
#include "userspace/events/stack_copy.h"
#include "userspace/profile/sample_kind.h"
#include "userspace/profile/stop_reason.h"

namespace cairn {

// As the kernel keeps it: it ends at a NUL, or at the end.
using TaskName = std::array<char, 16>;

struct SampledTask {
  uint32_t pid = 0;  // Both as the recorder's PID namespace numbers them.
  uint32_t tid = 0;
  // Differs between processes that share a PID, and changes at exec.
  uint64_t address_space = 0;
  uint64_t cgroup = 0;  // 0 unless the source was asked for it.
  TaskName process_name{};
  TaskName thread_name{};
  // If two samples have the same, other than 0, no mapping changed in between.
  uint64_t mapping_stamp = 0;
};

// A thread's time off the CPU. The sample's own time is when it was reported.
struct WaitEvent {
  int64_t start_ns = 0;
  uint64_t number = 0;    // Rises with each of the thread's context switches.
  bool is_first = false;  // The thread has never run.
  // A thread's stack can be walked only as it leaves the CPU, and the length of
  // its wait is known only later. So the stack may come in an event of its own,
  // which is no sample, ahead of those that report the wait with its number.
  bool is_stack_only = false;
  bool stack_was_sent = false;
  bool goes_on = false;  // This is a part of a wait that has not ended.
};

// The wait that an event's task has just ended. Such an event is no sample.
struct WakeUpEvent {
  uint32_t tid = 0;
  uint64_t number = 0;
};

// A sampled block of the heap. The sample's weight is in bytes.
struct AllocationEvent {
  uint64_t id = 0;       // See BlockTable.
  uint64_t objects = 0;  // How many blocks it stands for.
  uint32_t owner = 0;    // The process whose heap it is in.
};

// What a source reports, checked and free of the record's layout. It points
// into the record's bytes and into the decoder.
struct SampleEvent {
  SampleKind kind = SampleKind::kCpu;
  int64_t time_ns = 0;
  uint64_t weight = 0;
  uint32_t cpu = 0;
  SampledTask task;

  absl::Span<const NativeFrame> user_frames;  // All three are leaf first.
  absl::Span<const KernelFrame> kernel_frames;
  // The pipeline makes these from `runtime_stack`.
  absl::Span<const RuntimeFrame> runtime_frames;
  RuntimeStack runtime_stack;
  StopReason stop_reason = CAIRN_STOP_UNKNOWN;  // Of the user frames.
  uint32_t rule_epoch = 0;  // When their walk began; see TaughtProcess.
  // Goes on from the last user frame. Null if BPF sent none.
  const StackCopy* stack_copy = nullptr;
  // The registers of a thread that was found asleep, whose stack is yet to be
  // walked. Null otherwise.
  const cairn_walk* sleeper = nullptr;
  uint64_t thread_pointer = 0;  // Of that thread.

  std::optional<WaitEvent> wait;
  std::optional<WakeUpEvent> woke;
  std::optional<AllocationEvent> allocation;
  absl::string_view payload;  // A call's arguments.
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_EVENTS_SAMPLE_EVENT_H_
