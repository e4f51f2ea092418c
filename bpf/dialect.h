#ifndef CAIRN_BPF_DIALECT_H_
#define CAIRN_BPF_DIALECT_H_

// The programs are compiled twice. The *basic* object is for kernels that lack
// bpf_loop (Linux 5.17), typed pointers to the current task (5.11), or pointers
// as arguments of global functions (5.12). Of that object, only the sampling
// programs and the hooks that serve it are ever loaded. This file has the two
// ways to say each thing that differs.

#include "bpf/state.h"

#ifndef CAIRN_BASIC_BPF

// READ_FIELD(task, mm, exec_vm) is task->mm->exec_vm.
#define READ_FIELD(pointer, ...) ___arrow(pointer, __VA_ARGS__)

CAIRN_INLINE struct task_struct* current_task(void) {
  return bpf_get_current_task_btf();
}

CAIRN_INLINE void copy_task_name(char* to, const struct task_struct* task) {
  const uint64_t* name = (const uint64_t*)task->comm;
  ((uint64_t*)to)[0] = name[0];
  ((uint64_t*)to)[1] = name[1];
}

// The address of the registers that the current task last had in user mode.
CAIRN_INLINE uint64_t saved_user_registers(struct task_struct* current) {
  return bpf_task_pt_regs(current);
}

// How a global function is told of a scratch.
typedef struct cairn_scratch* scratch_handle;

CAIRN_INLINE scratch_handle handle_of(struct cairn_scratch* scratch) {
  return scratch;
}

CAIRN_INLINE struct cairn_scratch* scratch_of(scratch_handle handle) {
  return handle;
}

CAIRN_INLINE bool reads_runtimes(void) { return settings.walk_runtimes; }

#else

#define READ_FIELD BPF_CORE_READ

CAIRN_INLINE struct task_struct* current_task(void) {
  return (struct task_struct*)bpf_get_current_task();
}

CAIRN_INLINE void copy_task_name(char* to, const struct task_struct* task) {
  bpf_core_read(to, sizeof(task->comm), &task->comm);
}

// They are at the top of the task's kernel stack, whose size depends on how the
// kernel was built. Kernels that leave a gap there also have the helper.
CAIRN_INLINE uint64_t saved_user_registers(struct task_struct* current) {
  if (settings.has_task_pt_regs) {
    return bpf_task_pt_regs(bpf_get_current_task_btf());
  }
  uint64_t size = 16 << 10;
  if (bpf_core_field_exists(current->stack_vm_area)) {
    const struct vm_struct* area = BPF_CORE_READ(current, stack_vm_area);
    const uint64_t pages = BPF_CORE_READ(area, nr_pages);
    // The area includes a guard page. The first idle task has none.
    if (area) size = BPF_CORE_READ(area, size) / (pages + 1) * pages;
  }
  return (uint64_t)BPF_CORE_READ(current, stack) + size -
         bpf_core_type_size(struct pt_regs);
}

// The CPU's number, since only one sampling program runs.
typedef uint32_t scratch_handle;

CAIRN_INLINE scratch_handle handle_of(struct cairn_scratch* scratch) {
  return scratch->sample.head.cpu;
}

CAIRN_INLINE struct cairn_scratch* scratch_of(scratch_handle handle) {
  return bpf_map_lookup_elem(&sample_scratch, &handle);
}

// The runtimes' walkers need bpf_loop. A walk then pauses at a virtual
// machine's code, and userspace takes it on from a copy of the stack.
CAIRN_INLINE bool reads_runtimes(void) { return false; }

#endif

CAIRN_INLINE bool is_main_thread(const struct task_struct* task) {
  return READ_FIELD(task, pid) == READ_FIELD(task, tgid);
}

CAIRN_INLINE uint64_t thread_pointer(const struct task_struct* task) {
  return cairn_arch_thread_pointer(
      READ_FIELD(task, thread.CAIRN_ARCH_THREAD_POINTER),
      (const void*)&task->robust_list);
}

#endif  // CAIRN_BPF_DIALECT_H_
