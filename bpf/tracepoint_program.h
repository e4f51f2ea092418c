#ifndef CAIRN_BPF_TRACEPOINT_PROGRAM_H_
#define CAIRN_BPF_TRACEPOINT_PROGRAM_H_

// Takes samples at a kernel tracepoint, in place of the sampling program, whose
// scratch it uses. The kernel never runs it twice at once on a CPU.

#include "bpf/budget.h"
#include "bpf/emit.h"
#include "bpf/stacks.h"
#include "bpf/target.h"

struct cairn_tracepoint_filter tracepoint_filter;

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, uint32_t);
  __type(value, uint64_t);
} tracepoint_hits SEC(".maps");

CAIRN_INLINE bool is_sampled_cpu(uint32_t cpu) {
  uint64_t word = cpu / 64;
  barrier_var(word);
  return word < CAIRN_MAX_CPUS / 64 &&
         (tracepoint_filter.is_sampled[word] >> cpu % 64 & 1);
}

CAIRN_INLINE bool hit_ends_period(void) {
  const uint32_t zero = 0;
  uint64_t* hits = bpf_map_lookup_elem(&tracepoint_hits, &zero);
  return hits && ++*hits % tracepoint_filter.period == 0;
}

CAIRN_INLINE void sample_hit(void* context) {
  const uint32_t cpu = bpf_get_smp_processor_id();
  if (!is_sampled_cpu(cpu)) return;
  struct task_struct* task = current_task();
  const uint32_t pid = target_pid(task);
  // Reading a sample must not cause another, so our own hits are left out.
  if (pid == settings.own_pid ||
      (pid == 0 && !cairn_targets_idle_task(&settings)) || !hit_ends_period()) {
    return;
  }
  const uint64_t now_ns = bpf_ktime_get_ns();
  if (is_in_debt_by(this_cpu_state(), MOST_DEBT_NS, now_ns)) {
    count_shed_sample();
    return;
  }
  struct cairn_scratch* scratch = bpf_map_lookup_elem(&sample_scratch, &cpu);
  if (!scratch) return;
  struct cairn_sample_head* head = &scratch->sample.head;
  begin_sample_at(now_ns, head, CAIRN_RECORD_CPU_SAMPLE, task, pid);
  if (pid == 0) name_idle_process(head);
  head->weight = tracepoint_filter.period;
  if (save_user_registers(scratch, task)) {
    walk_user_stack(scratch, task);
    copy_stack_if_paused(scratch);
  }
  add_kernel_stack(&scratch->sample, context);
  emit_sample(&scratch->sample, 0);
  pay_for_sample(head, now_ns, PRICE_OF_SAMPLING);
}

// Returning 0 would hide the hit from every other tool's perf events.
SEC("tracepoint")
int cairn_tracepoint(void* context) {
  sample_hit(context);
  return 1;
}

#endif  // CAIRN_BPF_TRACEPOINT_PROGRAM_H_
