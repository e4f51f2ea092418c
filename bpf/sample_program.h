#ifndef CAIRN_BPF_SAMPLE_PROGRAM_H_
#define CAIRN_BPF_SAMPLE_PROGRAM_H_

#include "bpf/emit.h"
#include "bpf/stacks.h"
#include "bpf/target.h"

struct scratch_map sample_scratch SEC(".maps");

// Runs at each overflow of a CPU's perf event.
SEC("perf_event")
int cairn_sample(struct sample_context* context) {
  struct task_struct* task = bpf_get_current_task_btf();
  const uint32_t pid = target_pid(task);
  if (pid == 0) return 0;
  const uint32_t cpu = bpf_get_smp_processor_id();
  struct cairn_scratch* scratch = bpf_map_lookup_elem(&sample_scratch, &cpu);
  if (!scratch) return 0;

  const bool in_kernel = (int64_t)context->registers.pc < 0;
  begin_sample(&scratch->sample.head, CAIRN_RECORD_CPU_SAMPLE, task, pid);
  scratch->sample.head.weight = context->period;
  if (!in_kernel) save_context_registers(scratch, (const void*)context);
  if (!in_kernel || save_user_registers(scratch, task)) {
    walk_user_stack(scratch);
    copy_stack_if_paused(scratch);
  }
  if (in_kernel) add_kernel_stack(&scratch->sample, context);
  emit_sample(&scratch->sample, 0);
  return 0;
}

#endif  // CAIRN_BPF_SAMPLE_PROGRAM_H_
