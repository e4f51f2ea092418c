#ifndef CAIRN_BPF_WAIT_PROGRAMS_H_
#define CAIRN_BPF_WAIT_PROGRAMS_H_

// Follows threads through the scheduler. A user stack can be read only as its
// thread leaves the CPU, and whether the wait is worth a record is known only
// when it returns. In between, the stack is stashed with the thread.

#include "bpf/budget.h"
#include "bpf/wait_report.h"

// A thread that switches fast would fill the ring with copies of its stack
// before userspace has taught the rules for the first.
#define STACK_COPY_INTERVAL_NS 250000ULL
#define STACK_COPY_BURST 64

// A thread that leaves the CPU more often than this is the first to be shed.
#define FAST_SWITCH_INTERVAL_NS 10000000ULL

struct scratch_map switch_scratch SEC(".maps");

struct runtime_leaf {
  struct cairn_runtime_stack stack;
  struct cairn_runtime_frame frames[LANE_FRAMES];
};

CAIRN_INLINE bool may_copy_stack(struct wait_state* state, uint64_t now_ns) {
  const uint64_t paid_until =
      clamp_time(state->copies_paid_until_ns, now_ns, UINT64_MAX);
  if (paid_until - now_ns > STACK_COPY_BURST * STACK_COPY_INTERVAL_NS) {
    return false;
  }
  state->copies_paid_until_ns = paid_until + STACK_COPY_INTERVAL_NS;
  return true;
}

// An interpreter's waits all have the same native frames, wherever they are in
// the program. Its innermost functions tell them apart for thinning.
__noinline uint32_t hash_of_frames(const struct runtime_leaf* leaf) {
  if (!leaf) return 0;
  uint64_t hash = 0;
  for (uint32_t i = 0; i < LANE_FRAMES && i < leaf->stack.frame_count; ++i) {
    hash = cairn_mix(hash + leaf->frames[i].position, leaf->frames[i].key);
  }
  return hash;
}

CAIRN_INLINE uint32_t hash_of_runtime_leaf(const struct cairn_sample* sample) {
  uint64_t natives = sample->head.user_frames;
  barrier_var(natives);
  if (sample->head.runtime_words == 0 || natives > settings.max_depth) return 0;
  return hash_of_frames(
      (const void*)((const uint8_t*)sample + cairn_frame_offset(natives)));
}

// A stack that is unfinished or too deep goes to userspace at once. If that
// fails, the stash has its innermost frames, and a scan may fetch the rest.
CAIRN_INLINE void stash_user_stack(struct cairn_scratch* scratch,
                                   struct wait_state* state, uint64_t number) {
  struct cairn_sample* sample = &scratch->sample;
  uint64_t count = sample->head.user_frames + sample->head.runtime_words;
  const bool is_paused = is_walk_paused(sample);
  const bool is_deep = count > STASHED_WORDS;
  barrier_var(count);
  if (count > STASHED_WORDS) count = STASHED_WORDS;
  __builtin_memset(state->frames, 0, LANE_FRAMES * sizeof(uint64_t));
  bpf_probe_read_kernel(state->frames, count * sizeof(uint64_t),
                        sample->frames);
  state->frame_count =
      sample->head.user_frames < count ? sample->head.user_frames : count;
  state->runtime_words = is_deep ? 0 : sample->head.runtime_words;
  state->runtime_hash = hash_of_runtime_leaf(sample);
  state->stop_reason =
      is_deep ? CAIRN_STOP_RULE_NOT_LOADED : sample->head.stop_reason;
  state->rule_epoch = sample->head.rule_epoch;
  state->stashed_for = number;

  const bool is_whole_in_scratch_or_ring =
      is_paused ? may_copy_stack(state, sample->head.time_ns) &&
                      send_stack_copy(handle_of(scratch))
                : is_deep;
  if (is_whole_in_scratch_or_ring && add_wait_payload(sample, number) &&
      send_sample(sample, sizeof(struct cairn_wait), /*rule_can_wait=*/false)) {
    state->sent_for = number;
  }
}

// Fast switchers get only half of the allowance, so that they cannot crowd out
// CPU samples, or the fewer and longer waits of other threads.
CAIRN_INLINE bool has_time_to_walk(struct wait_state* state, uint64_t now_ns) {
  const bool is_fast = now_ns - state->last_began_ns < FAST_SWITCH_INTERVAL_NS;
  state->last_began_ns = now_ns;
  return !is_in_debt_by(this_cpu_state(),
                        is_fast ? MOST_DEBT_NS / 2 : MOST_DEBT_NS, now_ns);
}

// The wait is still timed. If it lasts, a scan fetches its stack.
CAIRN_INLINE void shed_user_stack(struct wait_state* state, uint64_t number) {
  state->frame_count = state->runtime_words = 0;
  state->stop_reason = CAIRN_STOP_RULE_NOT_LOADED;
  state->stashed_for = number;
  state->shed_for = number;
}

// The kernel had no memory for the thread's state, or did not run this program
// at one of the wait's ends.
CAIRN_INLINE void count_untracked_wait(void) {
  if (wait_control.start_ns == UINT64_MAX || has_stopped()) return;
  count(CAIRN_COUNT_TAKEN);
  count(CAIRN_COUNT_UNTRACKED_WAIT);
}

CAIRN_INLINE void begin_wait(struct cairn_scratch* scratch,
                             struct task_struct* task, bool was_preempted,
                             uint64_t now_ns) {
  const uint32_t task_state = was_preempted ? TASK_RUNNING : task->__state;
  const uint32_t pid = target_pid(task);
  struct wait_state* state = wait_state_of(task);
  if (!is_worth_timing(task, pid, task_state) || has_stopped()) {
    if (state) state->since_ns = WAIT_UNTRACKED;
    return;
  }
  const uint64_t number = wait_number(task);
  if (!state ||
      (state->since_ns > WAIT_ON_CPU && state->stashed_for == number - 1)) {
    count_untracked_wait();
  }
  if (!state) return;
  state->runnable_ns = task_state == TASK_RUNNING ? now_ns : 0;
  state->since_ns = now_ns;
  if (!has_time_to_walk(state, now_ns)) {
    shed_user_stack(state, number);
    return;
  }
  begin_sample(&scratch->sample.head, CAIRN_RECORD_WAIT_STACK, task, pid);
  if (save_user_registers(scratch, task)) walk_user_stack(scratch, task);
  stash_user_stack(scratch, state, number);
  pay_for_sample(&scratch->sample.head, now_ns, PRICE_OF_WAITS);
}

CAIRN_INLINE void end_wait(struct cairn_scratch* scratch,
                           struct task_struct* task, uint64_t now_ns) {
  struct wait_state* state = wait_state_of(task);
  if (!state) return;
  const uint64_t number = wait_number(task);
  state->last_ended = number;
  const uint64_t since_ns =
      __sync_lock_test_and_set(&state->since_ns, WAIT_ON_CPU);
  if (since_ns == WAIT_ON_CPU &&
      is_worth_timing(task, target_pid_of(task), TASK_RUNNING))
    count_untracked_wait();
  struct wait_stretch stretch;
  if (since_ns <= WAIT_ON_CPU ||
      !weigh_stretch(state, since_ns, state->runnable_ns, now_ns, &stretch)) {
    return;
  }
  if (state->shed_for == number && state->sent_for != number) {
    if (stretch.blocked_weight != 0) count_shed_sample();
    if (stretch.runnable_weight != 0) count_shed_sample();
    return;
  }
  struct cairn_wait* wait = describe_wait(&scratch->sample, task, state);
  if (wait) emit_stretch(&scratch->sample, wait, &stretch);
  pay_for_sample(&scratch->sample.head, scratch->sample.head.time_ns,
                 PRICE_OF_WAITS);
}

SEC("tp_btf/sched_switch")
int cairn_switch(const uint64_t* arguments) {
  const uint32_t cpu = bpf_get_smp_processor_id();
  struct cairn_scratch* scratch = bpf_map_lookup_elem(&switch_scratch, &cpu);
  if (!scratch) return 0;
  const uint64_t now_ns = bpf_ktime_get_ns();
  const bool was_preempted = (uint8_t)arguments[0];
  begin_wait(scratch, (struct task_struct*)arguments[1], was_preempted, now_ns);
  end_wait(scratch, (struct task_struct*)arguments[2], now_ns);
  return 0;
}

SEC("tp_btf/sched_wakeup")
int cairn_wakeup(const uint64_t* arguments) {
  struct wait_state* state = wait_state_of((struct task_struct*)arguments[0]);
  if (!state || state->runnable_ns != 0) return 0;
  // If cairn_waking has not set it, the wake-up began before the thread had
  // left its CPU.
  state->runnable_ns =
      settings.finds_wakers ? state->since_ns : bpf_ktime_get_ns();
  return 0;
}

// A new thread waits for its first turn, with no user stack yet. This runs
// after cairn_follow_fork, which was attached before it.
SEC("tp_btf/sched_process_fork")
int cairn_first_wait(const uint64_t* arguments) {
  struct task_struct* child = (struct task_struct*)arguments[1];
  struct wait_state* state = make_wait_state(child);
  if (!state || !is_worth_timing(child, target_pid_of(child), TASK_RUNNING)) {
    return 0;
  }
  state->stop_reason = CAIRN_STOP_NO_USER_STACK;
  state->stashed_for = wait_number(child);
  state->runnable_ns = bpf_ktime_get_ns();
  state->since_ns = state->runnable_ns;
  return 0;
}

#endif  // CAIRN_BPF_WAIT_PROGRAMS_H_
