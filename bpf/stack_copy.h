#ifndef CAIRN_BPF_STACK_COPY_H_
#define CAIRN_BPF_STACK_COPY_H_

// Sends userspace what it needs to finish a walk that BPF has no rule for.

#include "bpf/dialect.h"
#include "bpf/state.h"
#include "cairn/copy_plan.h"
#include "cairn/record.h"
#include "registers.h"

// For a stack whose top is not known, such as a coroutine's.
#define PAGES_OF_UNKNOWN_STACK 16
#define LARGEST_KNOWN_STACK (64 << 20)

// A few rules need registers that the frames below the paused one have saved.
#define MOST_BYTES_OF_WALKED_FRAMES (4 * CAIRN_PAGE_SIZE)

struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, CAIRN_COPY_PLANS);
  __type(key, uint32_t);
  __type(value, struct cairn_copy_plan);
} copy_plans SEC(".maps");

// Returns whether the run of pages is over. Unless it `ends_at_hole`, a hole is
// an untouched page, and the stack goes on above it.
__noinline int copy_page(uint32_t tid, uint64_t address, int ends_at_hole) {
  // A discarded record would take its room in the ring all the same.
  uint8_t byte = 0;
  if (bpf_probe_read_user(&byte, 1, (const void*)address) != 0) {
    return ends_at_hole;
  }
  struct cairn_stack_page* page =
      bpf_ringbuf_reserve(own_ring(), sizeof(*page), 0);
  if (!page) return 1;
  page->kind = CAIRN_RECORD_STACK_PAGE;
  page->tid = tid;
  page->address = address;
  if (bpf_probe_read_user(page->bytes, CAIRN_PAGE_SIZE, (const void*)address)) {
    bpf_ringbuf_discard(page, BPF_RB_NO_WAKEUP);
  } else {
    bpf_ringbuf_submit(page, BPF_RB_NO_WAKEUP);
  }
  return 0;
}

// The last quarter of the ring is kept for samples.
CAIRN_INLINE bool has_room_for_pages(uint64_t pages) {
  return bpf_ringbuf_query(own_ring(), BPF_RB_AVAIL_DATA) +
             pages * CAIRN_PAGE_SIZE <=
         settings.ring_size / 4 * 3;
}

// Returns how many pages it went over, which is at most `most`.
__noinline uint32_t copy_run(uint32_t tid, uint64_t start, uint64_t end,
                             uint32_t most, int ends_at_hole) {
  uint64_t pages = (end - start) / CAIRN_PAGE_SIZE;
  if (pages > most) pages = most;
  if (pages == 0 || !has_room_for_pages(pages)) return 0;
#pragma nounroll
  for (uint64_t i = 0; i < CAIRN_MAX_COPIED_PAGES; ++i) {
    if (i >= pages ||
        copy_page(tid, start + i * CAIRN_PAGE_SIZE, i > 0 && ends_at_hole)) {
      break;
    }
  }
  return pages;
}

CAIRN_INLINE uint64_t page_of(uint64_t address) {
  return address & ~(CAIRN_PAGE_SIZE - 1ULL);
}

CAIRN_INLINE bool is_on_signal_stack(const struct task_struct* task,
                                     uint64_t sp) {
  return sp - READ_FIELD(task, sas_ss_sp) < READ_FIELD(task, sas_ss_size);
}

// The top of the stack that `sp` is in, or 0.
CAIRN_INLINE uint64_t stack_top(const struct task_struct* task, uint64_t sp) {
  if (is_on_signal_stack(task, sp)) {
    return READ_FIELD(task, sas_ss_sp) + READ_FIELD(task, sas_ss_size);
  }
  const uint64_t main_top = READ_FIELD(task, mm, start_stack);
  const uint64_t thread_top = thread_pointer(task);
  const uint64_t top = main_top - sp < thread_top - sp ? main_top : thread_top;
  return top - sp < LARGEST_KNOWN_STACK ? top : 0;
}

CAIRN_INLINE const struct cairn_copy_plan* plan_of(uint32_t tid,
                                                   uint64_t address_space) {
  const struct cairn_copy_plan* plan = bpf_map_lookup_elem(&copy_plans, &tid);
  return plan && plan->address_space == address_space ? plan : NULL;
}

// From `start` up to `top`, if that is known, without the plan's large frames.
// Returns where it got to.
__noinline uint64_t copy_stack(uint32_t tid, uint64_t address_space,
                               uint64_t start, uint64_t top) {
  const struct cairn_copy_plan* plan = plan_of(tid, address_space);
  const uint64_t unknown_size = PAGES_OF_UNKNOWN_STACK * CAIRN_PAGE_SIZE;
  uint64_t end = top ? page_of(top) + CAIRN_PAGE_SIZE : start + unknown_size;
  uint32_t left = CAIRN_MAX_COPIED_PAGES;
  for (int i = 0; plan && i < CAIRN_PLAN_RUNS; ++i) {
    // With the stack pointer inside it, that frame is gone.
    const struct cairn_page_run frame = plan->skipped[i];
    if (frame.start <= start || frame.start >= end) continue;
    left -= copy_run(tid, start, frame.start, left, false);
    start = frame.end;
    if (!top) end = start + unknown_size;
  }
  if (start >= end) return end;
  return start + copy_run(tid, start, end, left, !top) * CAIRN_PAGE_SIZE;
}

__noinline int send_stack_copy(scratch_handle handle) {
  const struct cairn_scratch* scratch = scratch_of(handle);
  if (!scratch || !has_room_for_pages(CAIRN_MAX_COPIED_PAGES / 2)) return 0;
  const uint32_t tid = scratch->sample.head.tid;
  struct cairn_paused_walk* paused =
      bpf_ringbuf_reserve(own_ring(), sizeof(*paused), 0);
  if (!paused) return 0;
  paused->kind = CAIRN_RECORD_PAUSED_WALK;
  paused->tid = tid;
  paused->time_ns = scratch->sample.head.time_ns;
  bpf_probe_read_kernel(&paused->walk, sizeof(paused->walk), &scratch->walk);
  bpf_ringbuf_submit(paused, BPF_RB_NO_WAKEUP);

  const uint64_t address_space = scratch->sample.head.address_space;
  const struct task_struct* task = current_task();
  const uint64_t sp = scratch->walk.sp;
  const uint64_t leaf_sp = scratch->walk.registers[CAIRN_ARCH_SP];
  const uint64_t start =
      page_of((sp - leaf_sp < MOST_BYTES_OF_WALKED_FRAMES ? leaf_sp : sp) -
              CAIRN_ARCH_RED_ZONE);
  const uint64_t reached =
      copy_stack(tid, address_space, start, stack_top(task, sp));

  // Past a huge frame, a signal or a switch of stacks, the walk most likely
  // goes on near the top of the thread's own stack.
  const uint64_t own_end =
      page_of(is_main_thread(task) ? READ_FIELD(task, mm, start_stack)
                                   : thread_pointer(task)) +
      CAIRN_PAGE_SIZE;
  if (own_end <= start || own_end > reached) {
    copy_run(tid, own_end - PAGES_OF_UNKNOWN_STACK * CAIRN_PAGE_SIZE, own_end,
             PAGES_OF_UNKNOWN_STACK, false);
  }
  const struct cairn_copy_plan* plan = plan_of(tid, address_space);
  for (int i = 0; plan && i < CAIRN_PLAN_RUNS; ++i) {
    copy_run(tid, plan->added[i].start, plan->added[i].end,
             CAIRN_MAX_ADDED_PAGES, false);
  }
  return 1;
}

#endif  // CAIRN_BPF_STACK_COPY_H_
