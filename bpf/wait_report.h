#ifndef CAIRN_BPF_WAIT_REPORT_H_
#define CAIRN_BPF_WAIT_REPORT_H_

// Turning a stretch of a wait into samples. The thread is not on a CPU, so its
// kernel stack holds still, and has none of our frames.

#include "bpf/emit.h"
#include "bpf/stacks.h"
#include "bpf/wait_state.h"

#define LANE_FRAMES 8

// From `start_ns` the thread was blocked, and from `runnable_ns` runnable.
struct wait_stretch {
  uint64_t start_ns;
  uint64_t runnable_ns;
  uint64_t blocked_weight;
  uint64_t runnable_weight;
};

// Waits with different innermost frames mostly get different lanes.
CAIRN_INLINE uint32_t thinning_lane(const struct wait_state* state) {
  uint64_t hash = state->frame_count + state->runtime_hash;
#pragma unroll
  for (int i = 0; i < LANE_FRAMES; ++i) {
    hash = (hash ^ state->frames[i]) * 0x9e3779b97f4a7c15ULL;
  }
  return hash >> (64 - THINNING_LANE_BITS);
}

// Short waits add up in a lane, and the one that takes the sum past the
// threshold is given that weight. The sum starts at random, so each has the
// chance duration/threshold, and a lane is never off by more than a threshold.
CAIRN_INLINE bool survives_thinning(uint32_t* carried_ns, uint64_t duration) {
  const uint64_t threshold = wait_control.threshold_ns;
  if (duration >= threshold) return true;
  if (*carried_ns == 0) *carried_ns = bpf_get_prandom_u32() % threshold + 1;
  return *carried_ns + duration > threshold;
}

CAIRN_INLINE uint64_t thinned_weight(uint32_t* carried_ns, uint64_t duration) {
  const uint64_t threshold = wait_control.threshold_ns;
  if (duration >= threshold) return duration;
  const uint64_t weight =
      survives_thinning(carried_ns, duration) ? threshold : 0;
  *carried_ns += duration - weight;
  return weight;
}

CAIRN_INLINE uint64_t clamp_time(uint64_t time, uint64_t low, uint64_t high) {
  if (time > high) time = high;
  return time < low ? low : time;
}

// False if nothing of the stretch is to be reported.
CAIRN_INLINE bool weigh_stretch(struct wait_state* state, uint64_t since_ns,
                                uint64_t runnable_ns, uint64_t now_ns,
                                struct wait_stretch* stretch) {
  const uint64_t start = clamp_time(since_ns, wait_control.start_ns, since_ns);
  const uint64_t end = clamp_time(now_ns, start, wait_control.stop_ns);
  if (start == end) return false;
  const uint64_t middle = clamp_time(runnable_ns ?: end, start, end);
  const uint32_t lane = thinning_lane(state);
  *stretch = (struct wait_stretch){
      start, middle,
      thinned_weight(&state->carried_ns[0][lane], middle - start),
      thinned_weight(&state->carried_ns[1][lane], end - middle)};
  return (stretch->blocked_weight | stretch->runnable_weight) != 0;
}

CAIRN_INLINE struct cairn_wait* add_wait_payload(struct cairn_sample* sample,
                                                 uint64_t number) {
  struct cairn_wait* wait = sample_payload(sample);
  if (!wait) return NULL;
  *wait = (struct cairn_wait){.number = number};
  sample->head.payload_size = sizeof(*wait);
  return wait;
}

CAIRN_INLINE void add_stashed_stack(struct cairn_sample* sample,
                                    const struct wait_state* state) {
  uint64_t count = state->frame_count + state->runtime_words;
  barrier_var(count);
  if (count > cairn_most_user_words(settings.max_depth)) return;
  bpf_probe_read_kernel(sample->frames, count * sizeof(uint64_t),
                        state->frames);
  sample->head.user_frames = state->frame_count;
  sample->head.runtime_words = state->runtime_words;
  sample->head.stop_reason = state->stop_reason;
  sample->head.rule_epoch = state->rule_epoch;
}

// Fills in all but the times. Null if the thread has no number any more, at
// the very end of its exit.
CAIRN_INLINE struct cairn_wait* describe_wait(struct cairn_sample* sample,
                                              struct task_struct* task,
                                              const struct wait_state* state) {
  const uint64_t number = wait_number(task);
  begin_sample(&sample->head, CAIRN_RECORD_WAIT, task, visible_pid(task));
  if (sample->head.pid == 0 || sample->head.tid == 0) return NULL;
  sample->head.stop_reason = CAIRN_STOP_UNREADABLE_STACK;
  if (state->stashed_for == number) add_stashed_stack(sample, state);
  uint64_t* frames = kernel_frames(sample);
  if (!frames) return NULL;
  const long size = bpf_get_task_stack(
      task, frames, CAIRN_MAX_KERNEL_FRAMES * sizeof(uint64_t), 0);
  if (size > 0) sample->head.kernel_frames = size >> 3;
  struct cairn_wait* wait = add_wait_payload(sample, number);
  if (wait) wait->stack_was_sent = state->sent_for == number;
  return wait;
}

CAIRN_INLINE void emit_stretch(struct cairn_sample* sample,
                               struct cairn_wait* wait,
                               const struct wait_stretch* stretch) {
  if (stretch->blocked_weight != 0) {
    wait->start_ns = stretch->start_ns;
    sample->head.weight = stretch->blocked_weight;
    emit_sample(sample, sizeof(*wait));
  }
  if (stretch->runnable_weight != 0) {
    wait->start_ns = stretch->runnable_ns;
    wait->is_runnable = 1;
    sample->head.weight = stretch->runnable_weight;
    emit_sample(sample, sizeof(*wait));
  }
}

#endif  // CAIRN_BPF_WAIT_REPORT_H_
