#ifndef CAIRN_BPF_TRACE_FLOATS_H_
#define CAIRN_BPF_TRACE_FLOATS_H_

// The kernel leaves a thread's floating-point registers in the CPU, where BPF
// cannot read them, until it switches to another thread. So the probe wakes a
// thread of ours on its own CPU and waits until it has been switched out and in
// again. The saved copy is then exact, since no user code has run in between.

#include "bpf/probes.h"
#include "bpf/state.h"

#define LONGEST_WAIT_FOR_SWITCH_NS 50000000

// Rings whose only use is that their readers wake.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
  __uint(max_entries, 1);
  __type(key, uint32_t);
  __array(values, struct inner_ring);
} wake_up_rings SEC(".maps");

struct task_struct___switches {
  unsigned long nvcsw;
  unsigned long nivcsw;
} __attribute__((preserve_access_index));

CAIRN_INLINE uint64_t switch_count(void) {
  const struct task_struct___switches* task = (void*)bpf_get_current_task();
  return BPF_CORE_READ(task, nvcsw) + BPF_CORE_READ(task, nivcsw);
}

struct switch_wait {
  uint64_t switches;
  uint64_t deadline_ns;
};

static long offer_cpu(uint32_t index, const struct switch_wait* wait) {
  (void)index;
  let_others_run();
  return switch_count() != wait->switches ||
         bpf_ktime_get_ns() > wait->deadline_ns;
}

// Whether the current thread's saved copy is now exact.
__noinline int save_floats(void) {
  struct switch_wait wait = {switch_count(),
                             bpf_ktime_get_ns() + LONGEST_WAIT_FOR_SWITCH_NS};
  uint64_t cpu = bpf_get_smp_processor_id();
  void* wake_ups = bpf_map_lookup_elem(&wake_up_rings, &cpu);
  // A full one has no reader, as when cairn is stopped.
  if (!wake_ups || bpf_ringbuf_output(wake_ups, &cpu, sizeof(cpu),
                                      BPF_RB_FORCE_WAKEUP) != 0) {
    return 0;
  }
  bpf_loop(MOST_LOOP_TURNS, offer_cpu, &wait, 0);
  return switch_count() != wait.switches;
}

#endif  // CAIRN_BPF_TRACE_FLOATS_H_
