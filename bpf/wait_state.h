#ifndef CAIRN_BPF_WAIT_STATE_H_
#define CAIRN_BPF_WAIT_STATE_H_

// What is kept for each thread while it is off the CPU, and whose waits count.

#include "bpf/state.h"
#include "bpf/target.h"
#include "cairn/wait.h"

// With these, the state and the kernel's header for it fit in 2 KiB.
#define STASHED_WORDS 208
#define THINNING_LANE_BITS 4

// Values of wait_state.since_ns that are not times.
#define WAIT_UNTRACKED 0
#define WAIT_ON_CPU 1

struct wait_state {
  // The wait is reported up to here. A scan and the thread's return to a CPU
  // may race, so each claims its stretch by swapping this atomically.
  uint64_t since_ns;
  uint64_t runnable_ns;  // 0 while the thread is blocked.
  // The numbers of the waits whose user stack is below, and is with userspace.
  uint64_t stashed_for;
  uint64_t sent_for;
  uint64_t shed_for;  // The last wait whose stack there was no time to walk.
  uint64_t reported_for;  // The last wait of which a scan has reported a part.
  uint64_t last_began_ns;
  uint64_t last_ended;  // The number of the last wait that was seen to end.
  uint64_t copies_paid_until_ns;
  uint32_t rule_epoch;
  uint16_t frame_count;
  uint8_t runtime_words;
  uint8_t stop_reason;
  uint32_t runtime_hash;  // Of the runtime's frames.
  // Time in short waits that is not reported yet: blocked, then runnable.
  uint32_t carried_ns[2][1 << THINNING_LANE_BITS];
  uint64_t frames[STASHED_WORDS];  // As in a sample, a runtime's too.
};

// Never allocated from in the scheduler, where waking kswapd would deadlock.
struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct wait_state);
} wait_states SEC(".maps");

struct cairn_wait_control wait_control;

CAIRN_INLINE struct wait_state* wait_state_of(struct task_struct* task) {
  return bpf_task_storage_get(&wait_states, task, NULL, 0);
}

// Any task may change its cgroup, name or user, so only PIDs rule one out.
CAIRN_INLINE struct wait_state* make_wait_state(struct task_struct* task) {
  const uint32_t pid = visible_pid(task);
  if (pid == 0 || (settings.only_followed_pids && !is_followed(pid))) {
    return NULL;
  }
  return bpf_task_storage_get(&wait_states, task, NULL,
                              BPF_LOCAL_STORAGE_GET_F_CREATE);
}

// Never 0, so that a fresh state holds nothing for any wait.
CAIRN_INLINE uint64_t wait_number(const struct task_struct* task) {
  return task->nvcsw + task->nivcsw + CAIRN_FIRST_WAIT;
}

__noinline int is_under_target_cgroup(uint64_t cgroup_address) {
  const struct cgroup* cgroup = (const struct cgroup*)cgroup_address;
  for (int depth = 0; cgroup && depth < MAX_CGROUP_DEPTH; ++depth) {
    if (BPF_CORE_READ(cgroup, kn, id) == settings.cgroup_id) return 1;
    cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
  }
  return 0;
}

// As target_pid, for a task that need not be the current one.
CAIRN_INLINE uint32_t target_pid_of(const struct task_struct* task) {
  if (settings.only_cgroup && !is_under_target_cgroup((uint64_t)BPF_CORE_READ(
                                  task, cgroups, dfl_cgrp))) {
    return 0;
  }
  return target_pid_but_for_cgroup_id(task);
}

// A kernel thread in any sleep but an uninterruptible one has nothing to do.
CAIRN_INLINE bool is_worth_timing(const struct task_struct* task, uint32_t pid,
                                  uint32_t state) {
  if (pid == 0 || pid == settings.own_pid || (state & TASK_DEAD)) {
    return false;
  }
  return !(task->flags & PF_KTHREAD) || state == TASK_RUNNING ||
         (state & (TASK_UNINTERRUPTIBLE | TASK_NOLOAD)) == TASK_UNINTERRUPTIBLE;
}

CAIRN_INLINE bool has_stopped(void) {
  return wait_control.stop_ns != UINT64_MAX;
}

#endif  // CAIRN_BPF_WAIT_STATE_H_
