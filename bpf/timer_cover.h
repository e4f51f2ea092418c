#ifndef CAIRN_BPF_TIMER_COVER_H_
#define CAIRN_BPF_TIMER_COVER_H_

// While timers run only on the CPUs that the targets are bound to, these tell
// userspace as soon as the scheduler puts a target on another.

#include "bpf/state.h"
#include "bpf/target.h"

struct cairn_timer_cover timer_cover;

// It turns readable at the first such move, and nobody reads it.
struct inner_ring timer_alarm SEC(".maps");

CAIRN_INLINE void note_placement(const struct task_struct* task, uint32_t cpu) {
  uint64_t word = cpu / 64;
  barrier_var(word);
  if (word >= CAIRN_MAX_CPUS / 64 ||
      (timer_cover.has_timer[word] >> cpu % 64 & 1) ||
      !is_followed(visible_pid(task))) {
    return;
  }
  uint64_t nothing = 0;
  bpf_ringbuf_output(&timer_alarm, &nothing, sizeof(nothing),
                     BPF_RB_FORCE_WAKEUP);
}

SEC("tp_btf/sched_migrate_task")
int cairn_place_moved(const uint64_t* arguments) {
  note_placement((const void*)arguments[0], arguments[1]);
  return 0;
}

// A new task's first CPU counts as no migration.
SEC("tp_btf/sched_wakeup_new")
int cairn_place_new(const uint64_t* arguments) {
  const struct task_struct* task = (const void*)arguments[0];
  if (bpf_core_field_exists(task->wake_cpu))
    note_placement(task, task->wake_cpu);
  return 0;
}

#endif  // CAIRN_BPF_TIMER_COVER_H_
