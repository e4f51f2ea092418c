#ifndef CAIRN_BPF_EMIT_H_
#define CAIRN_BPF_EMIT_H_

// Finishing a sample in scratch, and sending it.

#include "bpf/state.h"
#include "cairn/record.h"
#include "cairn/stop_reason.h"

// Room for a payload after the frames, which must all be in place.
CAIRN_INLINE void* sample_payload(struct cairn_sample* sample) {
  uint64_t offset = cairn_payload_offset(&sample->head);
  barrier_var(offset);
  if (offset > cairn_max_payload_offset(settings.max_depth)) return NULL;
  return (uint8_t*)sample + offset;
}

CAIRN_INLINE bool has_vm_frames(const struct cairn_sample* sample) {
  uint64_t natives = sample->head.user_frames;
  barrier_var(natives);
  if (sample->head.runtime_words == 0 || natives > settings.max_depth) {
    return false;
  }
  const struct cairn_runtime_stack* stack =
      (const void*)((const uint8_t*)sample + cairn_frame_offset(natives));
  return stack->outcome == CAIRN_RUNTIME_IN_VM;
}

uint64_t last_wakeup_for_names_ns;

// Names must be read while their functions, and their process, still exist. But
// a wake-up costs more than a sample, so all CPUs share a few.
CAIRN_INLINE bool wakes_for_names(const struct cairn_sample* sample) {
  const int64_t least_pause_ns = 20000000;
  const struct cairn_sample_head* head = &sample->head;
  if (head->kind == CAIRN_RECORD_WAIT || !has_vm_frames(sample) ||
      (int64_t)(head->time_ns - last_wakeup_for_names_ns) < least_pause_ns) {
    return false;
  }
  last_wakeup_for_names_ns = head->time_ns;
  return true;
}

// The reader sleeps between timer ticks. It is woken early only when the ring
// is filling, or when it has rules to teach or names to read. The end of a wait
// brings none, and the woken reader could preempt the thread into its next
// wait, endlessly.
CAIRN_INLINE uint64_t wakeup_flag(const struct cairn_sample* sample,
                                  uint64_t size, bool rule_can_wait) {
  const struct cairn_sample_head* head = &sample->head;
  if (head->stop_reason == CAIRN_STOP_RULE_NOT_LOADED &&
      head->kind != CAIRN_RECORD_WAIT && !rule_can_wait) {
    return BPF_RB_FORCE_WAKEUP;
  }
  const bool is_one_in_eight = cairn_hash(head->time_ns) >> 61 == 0;
  if (is_one_in_eight && wakes_for_names(sample)) return BPF_RB_FORCE_WAKEUP;
  // Asking is a helper call, so only a few small samples do.
  if (size < 1024 && !is_one_in_eight) return BPF_RB_NO_WAKEUP;
  return bpf_ringbuf_query(own_ring(), BPF_RB_AVAIL_DATA) >
                 settings.ring_size / 8
             ? BPF_RB_FORCE_WAKEUP
             : BPF_RB_NO_WAKEUP;
}

// `max_payload` is what the program's scratch was sized for.
CAIRN_INLINE bool send_sample(struct cairn_sample* sample, uint64_t max_payload,
                              bool rule_can_wait) {
  uint64_t size = cairn_sample_size(&sample->head);
  const uint64_t flag = wakeup_flag(sample, size, rule_can_wait);
  void* to = own_ring();
  barrier_var(size);
  return size <= cairn_max_payload_offset(settings.max_depth) + max_payload &&
         bpf_ringbuf_output(to, sample, size, flag) == 0;
}

CAIRN_INLINE void emit_sample(struct cairn_sample* sample,
                              uint64_t max_payload) {
  count(CAIRN_COUNT_TAKEN);
  if (!send_sample(sample, max_payload, /*rule_can_wait=*/false))
    count(CAIRN_COUNT_RING_FULL);
}

#endif  // CAIRN_BPF_EMIT_H_
