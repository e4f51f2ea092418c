#ifndef CAIRN_BPF_PROBES_H_
#define CAIRN_BPF_PROBES_H_

// What the programs that run at uprobes share. They may sleep.

#include "bpf/state.h"
#include "bpf/target.h"
#include "cairn/probe_site.h"

#define MAX_CGROUP_LEVEL 64
#define MOST_LOOP_TURNS (1 << 23)

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, CAIRN_MOST_PROBE_SITES);
  __type(key, uint32_t);
  __type(value, uint32_t);
} probe_sites SEC(".maps");

// The value of the probe that was hit, or null.
CAIRN_INLINE const uint32_t* probed_site(struct cairn_arch_registers* context) {
  const uint32_t key =
      cairn_probe_key(bpf_get_attach_cookie(context), context->pc);
  return bpf_map_lookup_elem(&probe_sites, &key);
}

// Indexed by slot, not by CPU.
struct scratch_map call_scratch SEC(".maps");

struct slot_lock {
  uint64_t taken;
  uint64_t rest_of_cache_line[7];
};

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, CAIRN_CALL_SLOTS);
  __type(key, uint32_t);
  __type(value, struct slot_lock);
} call_slots SEC(".maps");

struct slot_search {
  uint32_t first;
  uint32_t found;  // CAIRN_CALL_SLOTS while there is none.
};

static long try_slot(uint32_t index, struct slot_search* search) {
  const uint32_t slot = (search->first + index) % CAIRN_CALL_SLOTS;
  struct slot_lock* lock = bpf_map_lookup_elem(&call_slots, &slot);
  if (!lock || __sync_val_compare_and_swap(&lock->taken, 0, 1) != 0) return 0;
  search->found = slot;
  return 1;
}

// CAIRN_CALL_SLOTS if all are taken.
__noinline uint32_t take_slot(void) {
  struct slot_search search = {bpf_get_smp_processor_id(), CAIRN_CALL_SLOTS};
  bpf_loop(CAIRN_CALL_SLOTS, try_slot, &search, 0);
  return search.found;
}

// A program that sleeps may not use the cgroup map that the others do.
__noinline int is_in_traced_cgroup(void) {
  for (int level = 0; level < MAX_CGROUP_LEVEL; ++level) {
    const uint64_t id = bpf_get_current_ancestor_cgroup_id(level);
    if (id == 0 || id == settings.cgroup_id) return id != 0;
  }
  return 0;
}

// As target_pid. Handling a sample must not cause another, so we are no target.
CAIRN_INLINE uint32_t probed_pid(const struct task_struct* current) {
  const uint32_t pid = target_pid_but_for_cgroup_id(current);
  return pid == settings.own_pid ||
                 (settings.only_cgroup && !is_in_traced_cgroup())
             ? 0
             : pid;
}

// Even a kernel without preemption reschedules inside this helper.
CAIRN_INLINE void let_others_run(void) {
  struct task_struct* task = bpf_get_current_task_btf();
  uint8_t byte = 0;
  bpf_copy_from_user_task(&byte, 1, (const void*)task->mm->start_stack, task,
                          0);
}

#endif  // CAIRN_BPF_PROBES_H_
