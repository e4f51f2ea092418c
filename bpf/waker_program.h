#ifndef CAIRN_BPF_WAKER_PROGRAM_H_
#define CAIRN_BPF_WAKER_PROGRAM_H_

// Samples whoever ends a wait. The sched_waking tracepoint runs in the waker.
// By then the length of the sleep is known, and so whether thinning will keep
// it: no other wake-up costs a walk.

#include "bpf/budget.h"
#include "bpf/wait_programs.h"

struct cairn_waker_landmarks waker_landmarks;

// The kernel's frames say whether the user's are wanted, but follow them in a
// sample.
struct waker_frames {
  // The verifier cannot tell that a copy from `first` on ends by `end`.
  uint64_t frames[2 * CAIRN_MAX_KERNEL_FRAMES];
  uint32_t first;
  uint32_t end;
  bool is_interrupt;
  bool is_local_packet;
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, uint32_t);
  __type(value, struct waker_frames);
} waker_stacks SEC(".maps");

CAIRN_INLINE bool returns_into(const struct cairn_kernel_code* code,
                               uint64_t frame) {
  return frame - 1 - code->start < code->size;
}

// Global, as are the next three, so that the verifier checks each once.
__noinline int is_interrupt_entry(uint64_t frame) {
  for (uint32_t i = 0; i < CAIRN_MOST_INTERRUPT_ENTRIES &&
                       i < waker_landmarks.interrupt_entry_count;
       ++i) {
    if (returns_into(&waker_landmarks.interrupt_entries[i], frame)) return true;
  }
  return false;
}

// A task delivers its own packet to the loopback device or a veth, in a softirq
// that it runs as it sends. `entry` is the frame that began the softirq.
__noinline int is_sending(const struct waker_frames* stack, uint32_t entry) {
  const uint32_t most_frames_between = 5;
  for (uint32_t i = 1;
       stack && i <= most_frames_between && entry + i < stack->end; ++i) {
    if (returns_into(&waker_landmarks.transmit,
                     stack->frames[(entry + i) & CAIRN_MAX_KERNEL_FRAMES])) {
      return true;
    }
  }
  return false;
}

// Leaves out the tracepoint's frames, and those that an interrupt came upon.
__noinline int trim_waker_frames(struct waker_frames* stack) {
  if (!stack) return 0;
  stack->first = 0;
  stack->is_interrupt = stack->is_local_packet = false;
  for (uint32_t i = 0; i < CAIRN_MAX_KERNEL_FRAMES && i < stack->end; ++i) {
    const uint64_t frame = stack->frames[i];
    if (returns_into(&waker_landmarks.wake_up, frame)) stack->first = i;
    stack->is_local_packet |= returns_into(&waker_landmarks.backlog, frame);
    if (!is_interrupt_entry(frame)) continue;
    stack->is_interrupt = !stack->is_local_packet || !is_sending(stack, i);
    if (stack->is_interrupt) stack->end = i + 1;
    break;
  }
  return 0;
}

__noinline int send_waker(uint32_t cpu, const struct waker_frames* stack,
                          const struct cairn_wakeup* wakeup) {
  struct cairn_scratch* scratch = bpf_map_lookup_elem(&switch_scratch, &cpu);
  if (!scratch || !stack || !wakeup) return 0;
  struct cairn_sample* sample = &scratch->sample;
  uint64_t* frames = kernel_frames(sample);
  uint64_t count = stack->end - stack->first;
  barrier_var(count);
  if (!frames || count > CAIRN_MAX_KERNEL_FRAMES) return 0;
  bpf_probe_read_kernel(frames, count * sizeof(uint64_t),
                        &stack->frames[stack->first & CAIRN_MAX_KERNEL_FRAMES]);
  if (wakeup->waker != CAIRN_WAKER_HIDDEN) sample->head.kernel_frames = count;
  struct cairn_wakeup* payload = sample_payload(sample);
  if (!payload) return 0;
  *payload = *wakeup;
  sample->head.payload_size = sizeof(*payload);
  send_sample(sample, sizeof(*payload), /*rule_can_wait=*/false);
  return 0;
}

CAIRN_INLINE bool will_be_kept(struct wait_state* state, uint64_t number,
                               uint64_t now_ns) {
  if (now_ns < wait_control.start_ns || has_stopped()) return false;
  if (state->reported_for == number) return true;
  if (state->shed_for == number && state->sent_for != number) return false;
  const uint64_t start =
      clamp_time(state->since_ns, wait_control.start_ns, now_ns);
  return survives_thinning(&state->carried_ns[0][thinning_lane(state)],
                           now_ns - start);
}

// This and cairn_switch run with interrupts off, so they share a scratch.
SEC("tp_btf/sched_waking")
int cairn_waking(uint64_t* arguments) {
  struct task_struct* woken = (struct task_struct*)arguments[0];
  struct wait_state* state = wait_state_of(woken);
  if (!state || state->since_ns <= WAIT_ON_CPU || state->runnable_ns != 0)
    return 0;
  const uint64_t now_ns = bpf_ktime_get_ns();
  const uint64_t number = wait_number(woken);
  state->runnable_ns = now_ns;
  if (!will_be_kept(state, number, now_ns)) return 0;

  const uint32_t zero = 0;
  const uint32_t cpu = bpf_get_smp_processor_id();
  struct cairn_scratch* scratch = bpf_map_lookup_elem(&switch_scratch, &cpu);
  struct waker_frames* stack = bpf_map_lookup_elem(&waker_stacks, &zero);
  if (!scratch || !stack) return 0;
  const long size = bpf_get_stack(
      arguments, stack->frames, CAIRN_MAX_KERNEL_FRAMES * sizeof(uint64_t), 0);
  if (size <= 0) return 0;
  stack->end = size >> 3;
  trim_waker_frames(stack);

  struct task_struct* task = current_task();
  const uint32_t pid = visible_pid(task);
  struct cairn_wakeup wakeup = {number, visible_tid(woken), CAIRN_WAKER_TASK};
  struct cairn_sample_head* head = &scratch->sample.head;
  // The idle task wakes others only on behalf of interrupts.
  const bool is_interrupt = stack->is_interrupt || task->pid == 0;
  if (is_interrupt || pid == 0) {
    wakeup.waker = is_interrupt ? CAIRN_WAKER_INTERRUPT : CAIRN_WAKER_HIDDEN;
    *head = (struct cairn_sample_head){.kind = CAIRN_RECORD_WAKER,
                                       .stop_reason = CAIRN_STOP_NO_USER_STACK,
                                       .time_ns = now_ns};
  } else {
    begin_sample_at(now_ns, head, CAIRN_RECORD_WAKER, task, pid);
    if (is_in_debt_by(this_cpu_state(), MOST_DEBT_NS, now_ns)) {
      head->stop_reason = CAIRN_STOP_UNREADABLE_STACK;
    } else if (save_user_registers(scratch, task)) {
      walk_user_stack(scratch, task);
      if (is_walk_paused(&scratch->sample) && may_copy_stack(state, now_ns)) {
        send_stack_copy(handle_of(scratch));
      }
    }
  }
  send_waker(cpu, stack, &wakeup);
  pay_for_sample(head, now_ns, PRICE_OF_WAITS);
  return 0;
}

#endif  // CAIRN_BPF_WAKER_PROGRAM_H_
