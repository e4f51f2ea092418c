#ifndef CAIRN_BPF_STACK_COPY_H_
#define CAIRN_BPF_STACK_COPY_H_

// Sends userspace what it needs to finish a walk that BPF has no rule for.

#include "bpf/state.h"
#include "cairn/record.h"
#include "registers.h"

// For a stack whose top is not known, such as a coroutine's.
#define PAGES_OF_UNKNOWN_STACK 16
#define LARGEST_KNOWN_STACK (64 << 20)

struct stack_copy {
  uint64_t start;
  uint32_t tid;
  // A hole below a known top is an untouched page. Otherwise it is the end.
  uint32_t top_is_known;
};

static long copy_page(uint32_t index, const struct stack_copy* copy) {
  struct cairn_stack_page* page = bpf_ringbuf_reserve(&ring, sizeof(*page), 0);
  if (!page) return 1;
  page->kind = CAIRN_RECORD_STACK_PAGE;
  page->tid = copy->tid;
  page->address = copy->start + (uint64_t)index * CAIRN_PAGE_SIZE;
  if (bpf_probe_read_user(page->bytes, CAIRN_PAGE_SIZE,
                          (const void*)page->address) != 0) {
    bpf_ringbuf_discard(page, BPF_RB_NO_WAKEUP);
    return index > 0 && !copy->top_is_known;
  }
  bpf_ringbuf_submit(page, BPF_RB_NO_WAKEUP);
  return 0;
}

CAIRN_INLINE bool is_on_signal_stack(const struct task_struct* task,
                                     uint64_t sp) {
  return sp - task->sas_ss_sp < task->sas_ss_size;
}

// The top of the stack that `sp` is in, or 0.
CAIRN_INLINE uint64_t stack_top(const struct task_struct* task, uint64_t sp) {
  if (is_on_signal_stack(task, sp)) {
    return task->sas_ss_sp + task->sas_ss_size;
  }
  const uint64_t main_top = task->mm->start_stack;
  const uint64_t thread_top = cairn_arch_thread_pointer(&task->thread);
  const uint64_t top = main_top - sp < thread_top - sp ? main_top : thread_top;
  return top - sp < LARGEST_KNOWN_STACK ? top : 0;
}

__noinline int send_stack_copy(const struct cairn_scratch* scratch) {
  if (!scratch) return 0;
  const uint64_t sp = scratch->walk.sp;
  const struct task_struct* task = bpf_get_current_task_btf();
  const uint64_t top = stack_top(task, sp);
  struct stack_copy copy = {
      .start = (sp - CAIRN_ARCH_RED_ZONE) & ~(CAIRN_PAGE_SIZE - 1ULL),
      .tid = scratch->sample.head.tid,
      .top_is_known = top != 0};
  uint64_t pages = top != 0 ? (top - copy.start) / CAIRN_PAGE_SIZE + 1
                            : PAGES_OF_UNKNOWN_STACK;
  if (pages > CAIRN_MAX_COPIED_PAGES) pages = CAIRN_MAX_COPIED_PAGES;
  // The last quarter of the ring is kept for samples.
  if (bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) + pages * CAIRN_PAGE_SIZE >
      settings.ring_size / 4 * 3) {
    return 0;
  }

  struct cairn_paused_walk* paused =
      bpf_ringbuf_reserve(&ring, sizeof(*paused), 0);
  if (!paused) return 0;
  paused->kind = CAIRN_RECORD_PAUSED_WALK;
  paused->tid = copy.tid;
  paused->walk = scratch->walk;
  bpf_ringbuf_submit(paused, BPF_RB_NO_WAKEUP);
  bpf_loop(pages, copy_page, &copy, 0);

  // The signal interrupted the thread's own stack, most likely near its top.
  if (is_on_signal_stack(task, sp)) {
    const uint64_t own_top = task->pid == task->tgid
                                 ? task->mm->start_stack
                                 : cairn_arch_thread_pointer(&task->thread);
    copy.start = (own_top / CAIRN_PAGE_SIZE + 1 - PAGES_OF_UNKNOWN_STACK) *
                 CAIRN_PAGE_SIZE;
    bpf_loop(PAGES_OF_UNKNOWN_STACK, copy_page, &copy, 0);
  }
  return 1;
}

#endif  // CAIRN_BPF_STACK_COPY_H_
