#ifndef CAIRN_BPF_SAMPLE_PROGRAM_H_
#define CAIRN_BPF_SAMPLE_PROGRAM_H_

#include "bpf/budget.h"
#include "bpf/emit.h"
#include "bpf/stacks.h"
#include "bpf/target.h"
#include "bpf/timer_cover.h"

// A CPU with no task to run still serves interrupts, such as those of network
// receive, and does so as the idle task. Their handlers and softirqs run on a
// stack of their own, which tells them from the idle loop.
CAIRN_INLINE bool is_idle_task_at_work(struct task_struct* task, uint64_t sp) {
  if (!cairn_targets_idle_task(&settings) || READ_FIELD(task, pid) != 0)
    return false;
  // The saved user registers are at the top of a task's kernel stack.
  return sp < (uint64_t)BPF_CORE_READ(task, stack) ||
         sp > saved_user_registers(task);
}

// Runs at each overflow of a CPU's perf event.
SEC("perf_event")
int cairn_sample(struct sample_context* context) {
  struct task_struct* task = current_task();
  const uint32_t pid = target_pid(task);
  if (pid == 0 && !is_idle_task_at_work(task, context->registers.sp)) return 0;
  const uint64_t now_ns = bpf_ktime_get_ns();
  struct cairn_cpu_state* state = this_cpu_state();
  if (!state) return 0;
  ++state->counters[CAIRN_COUNT_TAKEN_BY_EVENT];
  if (is_in_debt_by(state, MOST_DEBT_NS, now_ns)) {
    count(CAIRN_COUNT_OVER_BUDGET);
    return 0;
  }
  const uint32_t cpu = bpf_get_smp_processor_id();
  struct cairn_scratch* scratch = bpf_map_lookup_elem(&sample_scratch, &cpu);
  if (!scratch) return 0;

  const bool in_kernel = (int64_t)context->registers.pc < 0;
  struct cairn_sample_head* head = &scratch->sample.head;
  begin_sample_at(now_ns, head, CAIRN_RECORD_CPU_SAMPLE, task, pid);
  if (pid == 0) name_idle_process(head);
  head->weight = context->period;
  if (!in_kernel) save_context_registers(scratch, (const void*)context);
  if (!in_kernel || save_user_registers(scratch, task)) {
    walk_user_stack(scratch, task);
    copy_stack_if_paused(scratch);
  }
  if (in_kernel) add_kernel_stack(&scratch->sample, context);
  // The reader merges rings by time. So a sample must be later than any
  // definition of its functions, which another CPU may have sent meanwhile.
  if (settings.has_many_rings && head->runtime_words != 0) {
    head->time_ns = bpf_ktime_get_ns();
  }
  if (!send_sample(&scratch->sample, 0, can_rule_wait(scratch))) {
    count(CAIRN_COUNT_RING_FULL);
  }
  pay_for_sample(head, now_ns, PRICE_OF_SAMPLING);
  return 0;
}

#endif  // CAIRN_BPF_SAMPLE_PROGRAM_H_
