#ifndef CAIRN_BPF_RETURN_PROBES_H_
#define CAIRN_BPF_RETURN_PROBES_H_

// Undoes, for a walk, what any tool's uprobes have done to a thread. A return
// probe replaces a return address with that of a trampoline, and the kernel
// keeps the true one. The trampoline shares a page with the copies of probed
// instructions, which run there out of line.

#include "bpf/dialect.h"
#include "bpf/state.h"
#include "bpf/unwind/walker.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), \
                             apply_to = record)

struct return_instance {
  unsigned long stack;  // The stack pointer at the function's entry.
  unsigned long orig_ret_vaddr;
  struct return_instance* next;
};

struct uprobe_task {
  struct return_instance* return_instances;
  unsigned long vaddr;      // Of the instruction that runs out of line.
  unsigned long xol_vaddr;  // Of its copy, or 0.
};

#pragma clang attribute pop

// No instruction is longer.
#define OUT_OF_LINE_SIZE 16

// Global, so that the verifier checks its loop once. Such a function takes the
// kernel's pointers only as numbers.
__noinline int read_probe_state(scratch_handle handle, uint64_t state_address,
                                uint64_t mm_address) {
  struct cairn_scratch* scratch = scratch_of(handle);
  const struct uprobe_task* state = (const void*)state_address;
  const struct mm_struct* mm = (const void*)mm_address;
  if (!scratch || !bpf_core_field_exists(state->xol_vaddr)) return 0;
  struct cairn_walk* walk = &scratch->walk;
  const uint64_t into_copy = walk->pc - BPF_CORE_READ(state, xol_vaddr);
  if (into_copy < OUT_OF_LINE_SIZE) {
    walk->pc = BPF_CORE_READ(state, vaddr) + into_copy;
  }

  const struct return_instance* call = BPF_CORE_READ(state, return_instances);
  for (uint32_t i = 0; call && i < CAIRN_MAX_PROBED_RETURNS; ++i) {
    walk->probed_returns[i] = (struct cairn_probed_return){
        BPF_CORE_READ(call, stack) + CAIRN_ARCH_PUSHED_BY_CALL,
        BPF_CORE_READ(call, orig_ret_vaddr)};
    walk->probed_return_count = i + 1;
    call = BPF_CORE_READ(call, next);
  }
  walk->return_trampoline = BPF_CORE_READ(mm, uprobes_state.xol_area, vaddr);
  // In the trampoline, the probed function has returned already.
  const uint64_t into_trampoline = walk->pc - walk->return_trampoline;
  if (into_trampoline >= 2 * OUT_OF_LINE_SIZE) return 0;
  const uint64_t held = cairn_arch_held_by_trampoline(into_trampoline);
  if (walk->probed_return_count != 0 &&
      (held == 0 || walk->probed_returns[0].sp <= walk->sp + held)) {
    walk->pc = walk->probed_returns[0].pc & ~walk->signature_mask;
    walk->sp = walk->probed_returns[0].sp;
  } else if (held != 0) {
    // The kernel has forgotten the call, and put its address on the stack.
    walk->sp += held;
    bpf_probe_read_user(&walk->pc, sizeof(walk->pc),
                        (const void*)(walk->sp - sizeof(walk->pc)));
  }
  return 0;
}

// For a walk that stands at its innermost frame.
CAIRN_INLINE void see_through_probes(struct cairn_scratch* scratch,
                                     const struct task_struct* task) {
  if (!bpf_core_field_exists(task->utask) || !READ_FIELD(task, utask)) return;
  read_probe_state(handle_of(scratch), (uint64_t)BPF_CORE_READ(task, utask),
                   (uint64_t)BPF_CORE_READ(task, mm));
}

// Global too.
__noinline int undo_return_probe(scratch_handle handle) {
  struct cairn_scratch* scratch = scratch_of(handle);
  if (scratch) cairn_undo_return_probe(&scratch->walk);
  return 0;
}

#endif  // CAIRN_BPF_RETURN_PROBES_H_
