#ifndef CAIRN_BPF_TRACE_PROGRAM_H_
#define CAIRN_BPF_TRACE_PROGRAM_H_

// The probe at a function's first instruction. It may sleep, so that it can
// read pages which the target has not touched yet.

#include "bpf/emit.h"
#include "bpf/probes.h"
#include "bpf/stacks.h"
#include "bpf/target.h"
#include "bpf/trace_arguments.h"
#include "bpf/trace_floats.h"
#include "function_entry.h"

struct cairn_call_filter call_filter;

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, uint32_t);
  __type(value, struct cairn_call_plan);
} call_plans SEC(".maps");

CAIRN_INLINE bool is_wanted_call(void) {
  if (call_filter.calls_left <= 0) return false;
  return call_filter.calls_left == CAIRN_NO_CALL_LIMIT ||
         __sync_fetch_and_sub(&call_filter.calls_left, 1) > 0;
}

// At an entry the caller is known without any rule. That matters, since the
// breakpoint hides the instruction that a walk without rules would go by.
CAIRN_INLINE void add_stack_from_entry(struct cairn_scratch* scratch,
                                       const struct task_struct* task,
                                       const void* context) {
  struct cairn_walk_env env;
  struct cairn_sample_head* head = &scratch->sample.head;
  struct cairn_walk* walk = &scratch->walk;
  save_context_registers(scratch, context);
  if (!open_walk_env(&env, scratch) || !begin_walk(scratch, task)) return;
  scratch->sample.frames[0] = walk->pc | CAIRN_FRAME_EXACT;
  head->user_frames = 1;
  look_for_runtime(scratch, task);
  keep_stack_pointer(scratch, 0, walk->sp);
  head->stop_reason = CAIRN_STOP_UNREADABLE_STACK;
  if (!cairn_arch_return_from_entry(&env, walk)) return;
  walk->pc &= ~walk->signature_mask;
  walk->interrupted = 0;
  head->stop_reason = CAIRN_STOP_DEPTH_LIMIT;
  walk_to_root(&env);
  copy_stack_if_paused(scratch);
}

// Global, so that the verifier checks it once, not for each way a walk ends.
__noinline int send_call(uint32_t slot, uint32_t site, int has_floats) {
  struct cairn_scratch* scratch = bpf_map_lookup_elem(&call_scratch, &slot);
  const struct cairn_call_plan* plan = bpf_map_lookup_elem(&call_plans, &site);
  if (!scratch || !plan) return 0;
  struct cairn_call_payload* payload = sample_payload(&scratch->sample);
  if (!payload) return 0;
  payload->site = site;
  payload->has_floats =
      has_floats && cairn_arch_read_saved_floats(payload->floats);
  // The walk has moved on from the registers that the call began with.
  struct cairn_walk* walk = &scratch->walk;
  cairn_arch_load_registers((const void*)scratch->saved_registers, walk);
  copy_arguments(payload, plan, walk);
  scratch->sample.head.payload_size = plan->payload_size;
  emit_sample(&scratch->sample, sizeof(*payload));
  return 0;
}

SEC("uprobe.s")
int cairn_call(void* context) {
  struct task_struct* task = bpf_get_current_task_btf();
  const uint32_t pid = probed_pid(task);
  const uint32_t* index = probed_site(context);
  if (pid == 0 || !index || !is_wanted_call()) return 0;
  const uint32_t site = *index;
  const struct cairn_call_plan* plan = bpf_map_lookup_elem(&call_plans, &site);
  // Before taking a slot, as other threads run meanwhile.
  const bool has_floats = plan && plan->wants_floats && save_floats();

  const uint32_t slot = take_slot();
  struct slot_lock* lock = bpf_map_lookup_elem(&call_slots, &slot);
  struct cairn_scratch* scratch = bpf_map_lookup_elem(&call_scratch, &slot);
  if (!lock || !scratch) {
    count(CAIRN_COUNT_TAKEN);
    count(CAIRN_COUNT_NO_SCRATCH);
    return 0;
  }
  begin_sample(&scratch->sample.head, CAIRN_RECORD_CALL, task, pid);
  scratch->sample.head.weight = 1;
  add_stack_from_entry(scratch, task, context);
  send_call(slot, site, has_floats);
  __sync_lock_test_and_set(&lock->taken, 0);
  return 0;
}

#endif  // CAIRN_BPF_TRACE_PROGRAM_H_
