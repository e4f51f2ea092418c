#ifndef CAIRN_BPF_STACKS_H_
#define CAIRN_BPF_STACKS_H_

// Filling a sample of a task. A program calls begin_sample, saves the user
// registers, adds the user stack and perhaps the kernel's, and emits the
// sample. A helper call costs more than several frames do, so these make few.

#include "bpf/dialect.h"
#include "bpf/plain_frames.h"
#include "bpf/return_probes.h"
#include "bpf/runtime_stack.h"
#include "bpf/stack_copy.h"
#include "bpf/state.h"
#include "bpf/target.h"
#include "bpf/unwind/walker.h"
#include "bpf/vm_stack.h"
#include "bpf/walk_env.h"

CAIRN_ASSERT(sizeof(struct cairn_arch_registers) <=
             CAIRN_SAVED_REGISTER_WORDS * sizeof(uint64_t));

// Newer kernels count each change to a process's mappings. On older ones, code
// cannot be added without a change of its size, nor replaced without a flush of
// the TLB.
CAIRN_INLINE uint64_t mapping_stamp(const struct task_struct* task) {
  const struct mm_struct* mm = READ_FIELD(task, mm);
  const struct mm_struct___counted* counted = (const void*)mm;
  uint32_t changes = 0;
  if (!mm) return 0;
  if (bpf_core_field_exists(mm->mm_lock_seq.sequence)) {
    changes = READ_FIELD(mm, mm_lock_seq.sequence);
  } else if (bpf_core_field_exists(counted->mm_lock_seq)) {
    changes = READ_FIELD(counted, mm_lock_seq);
  } else if (bpf_core_field_exists(mm->context.tlb_gen.counter)) {
    changes = READ_FIELD(mm, context.tlb_gen.counter);
  } else {
    return 0;
  }
  return READ_FIELD(mm, exec_vm) << 32 | changes;
}

CAIRN_INLINE uint64_t address_space_of(const struct task_struct* task) {
  return READ_FIELD(task, group_leader, start_time) ^
         READ_FIELD(task, self_exec_id) << 48;
}

CAIRN_INLINE void begin_sample_at(uint64_t time_ns,
                                  struct cairn_sample_head* head, uint8_t kind,
                                  const struct task_struct* task,
                                  uint32_t pid) {
  const struct task_struct* leader = READ_FIELD(task, group_leader);
  *head = (struct cairn_sample_head){
      .kind = kind,
      .stop_reason = CAIRN_STOP_NO_USER_STACK,
      .time_ns = time_ns,
      .address_space = address_space_of(task),
      .cgroup = settings.report_cgroups
                    ? READ_FIELD(task, cgroups, dfl_cgrp, kn, id)
                    : 0,
      .pid = pid,
      .tid = is_main_thread(task) ? pid : visible_tid(task),
      .cpu = bpf_get_smp_processor_id(),
      .mapping_stamp = mapping_stamp(task)};
  copy_task_name(head->process_name, leader);
  copy_task_name(head->thread_name, task);
}

CAIRN_INLINE void begin_sample(struct cairn_sample_head* head, uint8_t kind,
                               const struct task_struct* task, uint32_t pid) {
  begin_sample_at(bpf_ktime_get_ns(), head, kind, task, pid);
}

// The idle tasks, "swapper/CPU", are the threads of one process.
CAIRN_INLINE void name_idle_process(struct cairn_sample_head* head) {
  head->process_name[sizeof("swapper") - 1] = '\0';
}

// Returns whether the walk is over.
CAIRN_INLINE long add_frame(struct cairn_scratch* scratch, uint64_t frame,
                            uint64_t sp, int stop) {
  struct cairn_sample_head* head = &scratch->sample.head;
  uint64_t place = head->user_frames;
  barrier_var(place);
  if (place >= settings.max_depth) return 1;
  uint64_t* frames = scratch->sample.frames;
  frames[place] = frame;
  keep_stack_pointer(scratch, place, sp);
  head->user_frames = place + 1;
  if (stop == CAIRN_STEPPED) return 0;
  head->stop_reason = stop;
  return 1;
}

CAIRN_INLINE long walk_vm_frame(struct cairn_scratch* scratch) {
  const uint64_t place = scratch->sample.head.user_frames;
  if (place >= settings.max_depth) return 1;
  const uint64_t sp = scratch->walk.sp;
  uint64_t frame = 0;
  const int stop = step_in_vm(scratch, place, &frame);
  return add_frame(scratch, frame, sp, stop);
}

// Walks some plain frames, and then one of any kind.
static long walk_some_frames(uint32_t turn, struct cairn_walk_env* given) {
  (void)turn;
  struct cairn_scratch* scratch = given->scratch;
  const bool reads_vms = settings.use_unwind_rules && reads_runtimes();
  if (reads_vms && scratch->vm.is_in_vm) return walk_vm_frame(scratch);
  walk_plain_frames(scratch);
  struct cairn_walk_env env = {scratch, given->cache, false};
  struct cairn_sample_head* head = &scratch->sample.head;
  if (head->user_frames >= settings.max_depth) return 1;
  if (scratch->walk.probed_return_count != 0)
    undo_return_probe(handle_of(scratch));
  const uint64_t sp = scratch->walk.sp;
  uint64_t frame = 0;
  const int stop =
      cairn_step(&env, &scratch->walk, settings.use_unwind_rules, &frame);
  if (reads_vms && stop == CAIRN_STOP_RULE_NOT_LOADED && enter_vm(scratch)) {
    return 0;
  }
  return add_frame(scratch, frame, sp, stop);
}

#ifndef CAIRN_BASIC_BPF

CAIRN_INLINE void walk_frames(struct cairn_walk_env* env) {
  // It takes a turn to enter a virtual machine's code.
  bpf_loop(2 * settings.max_depth, walk_some_frames, env, 0);
}

#else

// The verifier follows each turn of a plain loop, but checks a global function
// only once. So a turn is one, and two short loops stand in for a long one.
#define TURNS_IN_A_ROUND 64

__noinline int walk_a_turn(scratch_handle handle) {
  struct cairn_walk_env env = {scratch_of(handle), taught_rules(), false};
  return !env.scratch || !env.cache || walk_some_frames(0, &env);
}

__noinline int walk_a_round(scratch_handle handle) {
#pragma nounroll
  for (int turn = 0; turn < TURNS_IN_A_ROUND; ++turn) {
    if (walk_a_turn(handle)) return 1;
  }
  return 0;
}

CAIRN_INLINE void walk_frames(struct cairn_walk_env* env) {
  for (uint32_t turn = 0; turn < settings.max_depth; turn += TURNS_IN_A_ROUND) {
    if (walk_a_round(handle_of(env->scratch))) return;
  }
}

#endif

// From scratch->walk to the root, and then a runtime's frames.
CAIRN_INLINE void walk_to_root(struct cairn_walk_env* env) {
  struct cairn_scratch* scratch = env->scratch;
  forget_vm(scratch);
  walk_frames(env);
  if (reads_runtimes() && !add_vm_stack(scratch)) add_runtime_stack(scratch);
}

// Those that the task last had in user mode. In exec they may belong to a
// program that is gone.
CAIRN_INLINE bool save_user_registers(struct cairn_scratch* scratch,
                                      struct task_struct* task) {
  return !(READ_FIELD(task, flags) & PF_KTHREAD) && READ_FIELD(task, mm) &&
         !BPF_CORE_READ_BITFIELD_PROBED(task, in_execve) &&
         bpf_probe_read_kernel(scratch->saved_registers,
                               sizeof(struct cairn_arch_registers),
                               (const void*)saved_user_registers(task)) == 0;
}

// The same, from the context of a program that interrupted user mode.
CAIRN_INLINE void save_context_registers(struct cairn_scratch* scratch,
                                         const volatile uint64_t* context) {
#pragma unroll
  for (uint32_t i = 0; i < sizeof(struct cairn_arch_registers) / 8; ++i) {
    scratch->saved_registers[i] = context[i];
  }
}

// From the saved registers.
CAIRN_INLINE bool begin_walk(struct cairn_scratch* scratch,
                             const struct task_struct* task) {
  struct cairn_walk* walk = &scratch->walk;
  walk->base_slot = CAIRN_BASE_IN_REGISTER;
  walk->signal_context = 0;
  walk->signature_mask = settings.signature_mask;
  walk->interrupted = 1;
  walk->fp_is_from_frame_record = 0;
  walk->last_lower_sp = 0;
  walk->probed_return_count = 0;
  cairn_arch_load_registers((const void*)scratch->saved_registers, walk);
  see_through_probes(scratch, task);
  walk->registers[CAIRN_ARCH_SP] = walk->sp;
  walk->registers[CAIRN_ARCH_FP] = walk->fp;
  walk->registers[CAIRN_ARCH_PC] = walk->pc;
  // The kernel's workers inside a process have none.
  return walk->pc != 0 && walk->sp != 0;
}

CAIRN_INLINE void walk_user_stack(struct cairn_scratch* scratch,
                                  const struct task_struct* task) {
  struct cairn_walk_env env;
  if (!open_walk_env(&env, scratch) || !begin_walk(scratch, task)) return;
  scratch->sample.head.stop_reason = CAIRN_STOP_DEPTH_LIMIT;
  look_for_runtime(scratch, task);
  walk_to_root(&env);
}

CAIRN_INLINE bool is_walk_paused(const struct cairn_sample* sample) {
  return settings.use_unwind_rules &&
         sample->head.stop_reason == CAIRN_STOP_RULE_NOT_LOADED;
}

// Whether the reader need not be woken for a paused walk. It must open a new
// file while the process lives, and read a runtime's names while they hold. But
// it can learn more rules of a file that it has whenever it likes.
CAIRN_INLINE bool can_rule_wait(const struct cairn_scratch* scratch) {
  const struct cairn_mapping* mapping = &scratch->last_mapping;
  return settings.batches_rules && scratch->code_mark == 0 &&
         mapping->rule_index == 0 &&
         scratch->walk.pc - mapping->start < mapping->size;
}

CAIRN_INLINE void copy_stack_if_paused(struct cairn_scratch* scratch) {
  if (is_walk_paused(&scratch->sample)) send_stack_copy(handle_of(scratch));
}

// Where kernel frames go, with room for CAIRN_MAX_KERNEL_FRAMES.
CAIRN_INLINE uint64_t* kernel_frames(struct cairn_sample* sample) {
  uint64_t place = sample->head.user_frames + sample->head.runtime_words;
  barrier_var(place);
  if (place > cairn_most_user_words(settings.max_depth)) return NULL;
  return (uint64_t*)((uint8_t*)sample + cairn_frame_offset(place));
}

CAIRN_INLINE void add_kernel_stack(struct cairn_sample* sample, void* context) {
  uint64_t* frames = kernel_frames(sample);
  if (!frames) return;
  const long size = bpf_get_stack(
      context, frames, CAIRN_MAX_KERNEL_FRAMES * sizeof(uint64_t), 0);
  if (size > 0) sample->head.kernel_frames = size >> 3;
}

#endif  // CAIRN_BPF_STACKS_H_
