#ifndef CAIRN_BPF_HEAP_HOLD_H_
#define CAIRN_BPF_HEAP_HOLD_H_

// Probes can be set only in files that userspace knows of. So a thread that has
// loaded libraries, or is about to run a program, waits here until userspace
// has looked for an allocator in them. It needs no signal and no ptrace, and if
// cairn is stopped or killed, the wait simply runs out.

#include "bpf/probes.h"
#include "cairn/heap.h"

#define LONGEST_HOLD_NS 2000000000

struct cairn_heap_control heap_control;
uint64_t last_hold_ticket;

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, CAIRN_HOLD_RING_SIZE);
} hold_ring SEC(".maps");

struct hold_wait {
  uint64_t ticket;
  uint64_t deadline_ns;
};

CAIRN_INLINE bool is_released(uint64_t ticket) {
  const volatile struct cairn_heap_control* control = &heap_control;
  return control->interval == 0 || control->is_reader_stuck ||
         control->answered[ticket % CAIRN_HOLD_ANSWERS] >= ticket;
}

static long wait_for_answer(uint32_t turn, const struct hold_wait* wait) {
  (void)turn;
  let_others_run();
  return is_released(wait->ticket) || bpf_ktime_get_ns() > wait->deadline_ns;
}

__noinline int hold_thread(uint32_t pid, uint32_t site, uint64_t address,
                           uint32_t descriptor) {
  struct cairn_hold hold = {__sync_add_and_fetch(&last_hold_ticket, 1),
                            address,
                            site,
                            descriptor,
                            pid,
                            visible_tid(bpf_get_current_task_btf())};
  if (bpf_ringbuf_output(&hold_ring, &hold, sizeof(hold),
                         BPF_RB_FORCE_WAKEUP) != 0) {
    return 0;
  }
  struct hold_wait wait = {hold.ticket, bpf_ktime_get_ns() + LONGEST_HOLD_NS};
  bpf_loop(MOST_LOOP_TURNS, wait_for_answer, &wait, 0);
  if (!is_released(wait.ticket)) heap_control.is_reader_stuck = 1;
  return 0;
}

#endif  // CAIRN_BPF_HEAP_HOLD_H_
