#ifndef CAIRN_BPF_WAIT_SCAN_H_
#define CAIRN_BPF_WAIT_SCAN_H_

// Visits the threads that no context switch tells of: those that were asleep
// before they became targets, and those that stay asleep.

#include "bpf/wait_report.h"

// One scan runs at a time, so this has one entry.
struct scratch_map scan_scratch SEC(".maps");

// Begins to time a wait whose start was not seen. A thread that is just coming
// back is not yet marked as on a CPU.
CAIRN_INLINE bool adopt_wait(struct task_struct* task, struct wait_state* state,
                             uint64_t since_ns, uint64_t now_ns) {
  if (has_stopped() || state->last_ended == wait_number(task) ||
      !is_worth_timing(task, target_pid_of(task), task->__state)) {
    return false;
  }
  state->runnable_ns = task->__state == TASK_RUNNING ? now_ns : 0;
  return __sync_bool_compare_and_swap(&state->since_ns, since_ns, now_ns);
}

CAIRN_INLINE bool lacks_user_stack(const struct wait_state* state,
                                   uint64_t number) {
  return state->sent_for != number &&
         (state->stashed_for != number ||
          state->stop_reason == CAIRN_STOP_RULE_NOT_LOADED);
}

// BPF cannot read another process's memory here, but userspace can.
CAIRN_INLINE void send_sleeper(struct cairn_scratch* scratch,
                               struct task_struct* task,
                               struct wait_state* state, uint64_t number) {
  struct cairn_sample* sample = &scratch->sample;
  begin_sample(&sample->head, CAIRN_RECORD_WAIT_STACK, task, visible_pid(task));
  struct cairn_sleeper* sleeper = (void*)add_wait_payload(sample, number);
  if (!sleeper) return;
  if (save_user_registers(scratch, task) && begin_walk(scratch, task)) {
    sleeper->walk = scratch->walk;
    sleeper->thread_pointer = thread_pointer(task);
    sample->head.payload_size = sizeof(*sleeper);
  }
  if (send_sample(sample, sizeof(*sleeper), /*rule_can_wait=*/false)) {
    state->sent_for = number;
  }
}

// What was read is good only if the wait had not ended by then.
CAIRN_INLINE void report_so_far(struct cairn_scratch* scratch,
                                struct task_struct* task,
                                struct wait_state* state, uint64_t since_ns,
                                uint64_t now_ns) {
  struct cairn_wait* wait = describe_wait(&scratch->sample, task, state);
  const uint64_t runnable_ns = state->runnable_ns;
  struct wait_stretch stretch;
  if (wait &&
      __sync_bool_compare_and_swap(&state->since_ns, since_ns, now_ns) &&
      weigh_stretch(state, since_ns, runnable_ns, now_ns, &stretch)) {
    wait->goes_on = 1;
    state->reported_for = wait->number;
    emit_stretch(&scratch->sample, wait, &stretch);
  }
}

// Whether it may have written to the ring.
CAIRN_INLINE bool scan_task(struct cairn_scratch* scratch,
                            struct task_struct* task) {
  struct wait_state* state = make_wait_state(task);
  if (!state || BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu)) return false;
  const uint64_t since_ns = *(volatile uint64_t*)&state->since_ns;
  const uint64_t now_ns = bpf_ktime_get_ns();
  const bool is_new = since_ns <= WAIT_ON_CPU;
  if (since_ns >= wait_control.stop_ns ||
      (is_new && !adopt_wait(task, state, since_ns, now_ns))) {
    return false;
  }
  const uint64_t number = wait_number(task);
  if (lacks_user_stack(state, number)) {
    // The report is left to the next scan, to vouch for the reading.
    send_sleeper(scratch, task, state, number);
    return true;
  }
  if (is_new || (now_ns - since_ns < CAIRN_WAIT_PIECE_NS && !has_stopped())) {
    return false;
  }
  report_so_far(scratch, task, state, since_ns, now_ns);
  return true;
}

// Outputs a byte for each thread that it wrote of. The reader asks for a few
// at a time and empties the ring in between, so no number of threads fills it.
SEC("iter/task")
int cairn_scan_waits(struct bpf_iter__task* context) {
  const uint32_t zero = 0;
  struct cairn_scratch* scratch = bpf_map_lookup_elem(&scan_scratch, &zero);
  struct task_struct* task = context->task;
  if (scratch && task && scan_task(scratch, task)) {
    bpf_seq_write(context->meta->seq, &zero, 1);
  }
  return 0;
}

#endif  // CAIRN_BPF_WAIT_SCAN_H_
