#ifndef CAIRN_INCLUDE_CAIRN_SETTINGS_H_
#define CAIRN_INCLUDE_CAIRN_SETTINGS_H_

#include "cairn/layout.h"

#define CAIRN_ANY_USER UINT32_MAX

#define CAIRN_MOST_PROCESS_NAMES 16
#define CAIRN_CGROUP_NAME_SIZE 128

// A task's name, as two words. Older kernels leave the rest of an earlier name
// after the NUL, so the mask ends there.
struct cairn_process_name {
  uint64_t text[2];
  uint64_t mask[2];
};
CAIRN_ASSERT_SIZE(cairn_process_name, 32);

// Fixed before loading, so that the verifier drops what is turned off.
struct cairn_settings {
  uint64_t ring_size;       // Of each one.
  uint64_t signature_mask;  // See cairn_walk.
  uint32_t max_depth;
  uint32_t pid_namespace;  // Its inode; 0 for the initial one.
  uint32_t uid;
  uint32_t launched_pid;  // Left out until it has called exec.
  uint8_t only_followed_pids;
  uint8_t only_cgroup;
  uint8_t use_unwind_rules;
  uint8_t report_cgroups;
  uint32_t own_pid;
  // With only_cgroup, the target. With a cgroup_name, that name's home.
  uint64_t cgroup_id;
  uint8_t walk_runtimes;
  uint8_t has_task_pt_regs;  // The kernel has that helper.
  uint8_t has_many_rings;
  uint8_t follow_descendants;  // Also those older than the recording.
  uint8_t process_name_count;
  uint8_t cgroup_name_size;  // With the NUL, unless it is only a name's start.
  uint8_t batches_rules;
  uint8_t finds_wakers;
  struct cairn_process_name process_names[CAIRN_MOST_PROCESS_NAMES];
  char cgroup_name[CAIRN_CGROUP_NAME_SIZE];
};
CAIRN_ASSERT_SIZE(cairn_settings, 696);
CAIRN_ASSERT_OFFSET(cairn_settings, ring_size, 0);
CAIRN_ASSERT_OFFSET(cairn_settings, signature_mask, 8);
CAIRN_ASSERT_OFFSET(cairn_settings, max_depth, 16);
CAIRN_ASSERT_OFFSET(cairn_settings, pid_namespace, 20);
CAIRN_ASSERT_OFFSET(cairn_settings, uid, 24);
CAIRN_ASSERT_OFFSET(cairn_settings, launched_pid, 28);
CAIRN_ASSERT_OFFSET(cairn_settings, only_followed_pids, 32);
CAIRN_ASSERT_OFFSET(cairn_settings, only_cgroup, 33);
CAIRN_ASSERT_OFFSET(cairn_settings, use_unwind_rules, 34);
CAIRN_ASSERT_OFFSET(cairn_settings, report_cgroups, 35);
CAIRN_ASSERT_OFFSET(cairn_settings, own_pid, 36);
CAIRN_ASSERT_OFFSET(cairn_settings, cgroup_id, 40);
CAIRN_ASSERT_OFFSET(cairn_settings, walk_runtimes, 48);
CAIRN_ASSERT_OFFSET(cairn_settings, has_task_pt_regs, 49);
CAIRN_ASSERT_OFFSET(cairn_settings, has_many_rings, 50);
CAIRN_ASSERT_OFFSET(cairn_settings, follow_descendants, 51);
CAIRN_ASSERT_OFFSET(cairn_settings, process_name_count, 52);
CAIRN_ASSERT_OFFSET(cairn_settings, cgroup_name_size, 53);
CAIRN_ASSERT_OFFSET(cairn_settings, batches_rules, 54);
CAIRN_ASSERT_OFFSET(cairn_settings, finds_wakers, 55);
CAIRN_ASSERT_OFFSET(cairn_settings, process_names, 56);
CAIRN_ASSERT_OFFSET(cairn_settings, cgroup_name, 568);

// The idle task belongs to no process, cgroup, user or inner PID namespace.
CAIRN_INLINE int cairn_targets_idle_task(
    const volatile struct cairn_settings* chosen) {
  return !chosen->only_followed_pids && !chosen->only_cgroup &&
         chosen->process_name_count == 0 && chosen->cgroup_name_size == 0 &&
         chosen->uid == CAIRN_ANY_USER && chosen->pid_namespace == 0;
}

// Followed processes are a bit each, so the set cannot fill up. This covers the
// kernel's PID_MAX_LIMIT.
#define CAIRN_PID_WORDS (4 * 1024 * 1024 / 64)

#define CAIRN_MAX_CPUS 8192  // The kernel's own limit.

// While timers run only on the CPUs that the targets are bound to.
struct cairn_timer_cover {
  uint64_t has_timer[CAIRN_MAX_CPUS / 64];  // A bit for each CPU.
};

// The kernel runs a tracepoint's program at every hit on every CPU, whatever
// its perf event asks for. So the program does the choosing.
struct cairn_tracepoint_filter {
  uint64_t period;                           // Hits for each sample.
  uint64_t is_sampled[CAIRN_MAX_CPUS / 64];  // A bit for each CPU.
};

// Indexes of the per-CPU counters.
enum cairn_counter {
  CAIRN_COUNT_TAKEN,
  // Those of the sampling program, which counts them without an atomic
  // instruction, since it never interrupts itself.
  CAIRN_COUNT_TAKEN_BY_EVENT,
  CAIRN_COUNT_RING_FULL,
  CAIRN_COUNT_NO_SCRATCH,
  CAIRN_COUNT_UNTRACKED_WAIT,
  CAIRN_COUNT_OVER_BUDGET,
  CAIRN_COUNT_HEAP_TABLE_FULL,
  CAIRN_COUNT_HEAP_CALLS,
  CAIRN_COUNTERS,
};

// One for each CPU. Every sample uses both parts, which then cost it one cache
// miss between them.
struct cairn_cpu_state {
  uint64_t in_debt_until_ns;  // See bpf/budget.h.
  uint64_t counters[CAIRN_COUNTERS];
};

#endif  // CAIRN_INCLUDE_CAIRN_SETTINGS_H_
