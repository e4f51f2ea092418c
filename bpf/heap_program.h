#ifndef CAIRN_BPF_HEAP_PROGRAM_H_
#define CAIRN_BPF_HEAP_PROGRAM_H_

// Samples allocations by bytes. It runs at each entry and return of an
// allocator's functions, and walks a stack only for a block that is sampled.

#include "bpf/emit.h"
#include "bpf/heap_calls.h"
#include "bpf/heap_hold.h"
#include "bpf/probes.h"
#include "bpf/stacks.h"
#include "function_entry.h"

uint64_t last_block_id;

// Of 64 bits, so that a remainder of it is even for any interval.
CAIRN_INLINE uint64_t random_number(void) {
  return (uint64_t)bpf_get_prandom_u32() << 32 | bpf_get_prandom_u32();
}

// A block has the chance size/interval, and then stands for one interval. One
// that is larger is always sampled, and stands for itself. So sums are
// unbiased, whatever the pattern of the calls.
CAIRN_INLINE bool is_sampled_size(uint64_t size, uint64_t interval) {
  return random_number() % interval < size;
}

// The stack begins at the caller, which the call is returning to.
CAIRN_INLINE void add_stack_from_return(struct cairn_scratch* scratch,
                                        uint64_t pc, uint64_t sp) {
  const struct task_struct* task = bpf_get_current_task_btf();
  struct cairn_walk_env env;
  struct cairn_arch_registers* registers = (void*)scratch->saved_registers;
  registers->pc = pc;
  registers->sp = sp;
  if (!open_walk_env(&env, scratch) || !begin_walk(scratch, task)) return;
  scratch->walk.pc &= ~scratch->walk.signature_mask;
  scratch->walk.interrupted = 0;
  scratch->sample.head.stop_reason = CAIRN_STOP_DEPTH_LIMIT;
  look_for_runtime(scratch, task);
  walk_to_root(&env);
  copy_stack_if_paused(scratch);
}

// Global, so that the verifier checks it once, not for each way a walk ends.
__noinline int send_allocation(uint32_t slot, uint64_t block, uint64_t size,
                               uint64_t interval) {
  struct cairn_scratch* scratch = bpf_map_lookup_elem(&call_scratch, &slot);
  if (!scratch) return 0;
  struct cairn_sample* sample = &scratch->sample;
  struct cairn_allocation* allocation = sample_payload(sample);
  if (!allocation) return 0;
  const uint64_t id = __sync_add_and_fetch(&last_block_id, 1);
  sample->head.weight = size < interval ? interval : size;
  sample->head.payload_size = sizeof(*allocation);
  // Rounded at random, which keeps this unbiased too.
  const uint64_t objects =
      (sample->head.weight + random_number() % size) / size;
  *allocation = (struct cairn_allocation){
      .id = id, .objects = objects, .owner = visible_pid(heap_owner())};
  // First, since userspace takes a block that is not in the table as freed.
  track_block(block, id);
  count(CAIRN_COUNT_TAKEN);
  if (!send_sample(sample, sizeof(*allocation), /*rule_can_wait=*/false)) {
    count(CAIRN_COUNT_RING_FULL);
    forget_block(block);
  }
  return 0;
}

CAIRN_INLINE void count_unsampled_block(void) {
  count(CAIRN_COUNT_TAKEN);
  count(CAIRN_COUNT_NO_SCRATCH);
}

CAIRN_INLINE void enter_allocator(const struct cairn_arch_registers* context,
                                  uint32_t site, uint64_t interval) {
  count(CAIRN_COUNT_HEAP_CALLS);
  const struct cairn_arch_arguments given = cairn_arch_first_arguments(context);
  if (site == CAIRN_HEAP_FREE) {
    forget_block(given.first);
    return;
  }
  struct heap_thread* thread = this_heap_thread();
  if (!thread) {
    struct heap_call lost = {0};
    read_heap_arguments(site, given.first, given.second, given.third, &lost);
    if (lost.old_id != 0) forget_block(lost.old_block);
    if (is_sampled_size(lost.size, interval)) count_unsampled_block();
    return;
  }
  struct heap_call* call =
      begin_heap_call(thread, context->sp + CAIRN_ARCH_PUSHED_BY_CALL);
  call->return_address = cairn_arch_return_address(context);
  read_heap_arguments(site, given.first, given.second, given.third, call);
}

CAIRN_INLINE void enter_mmap(const struct cairn_arch_registers* context) {
  const uint64_t writable_or_executable = 2 | 4;
  const uint64_t shared_or_anonymous = 0x01 | 0x20;
  const struct cairn_arch_arguments given = cairn_arch_first_arguments(context);
  struct heap_thread* thread = this_heap_thread();
  if (!thread) return;
  struct heap_call* call =
      begin_heap_call(thread, context->sp + CAIRN_ARCH_PUSHED_BY_CALL);
  call->is_mmap = true;
  call->descriptor = (given.third & writable_or_executable) ||
                             (given.fourth & shared_or_anonymous)
                         ? -1
                         : (int32_t)given.fifth;
}

// The block that a call has brought, or 0.
CAIRN_INLINE uint64_t block_of_call(const struct heap_call* call,
                                    uint64_t result) {
  if (call->result_at == 0) return result;
  uint64_t block = 0;
  if ((uint32_t)result == 0) {
    bpf_probe_read_user(&block, sizeof(block), (const void*)call->result_at);
  }
  return block;
}

// A return probe runs in the caller, and that of an exit one instruction
// sooner.
CAIRN_INLINE void leave_allocator(const struct cairn_arch_registers* context,
                                  bool is_exit, uint32_t pid,
                                  uint64_t interval) {
  const uint64_t sp = context->sp + (is_exit ? CAIRN_ARCH_PUSHED_BY_CALL : 0);
  const uint64_t pc =
      is_exit ? cairn_arch_return_address(context) : context->pc;
  struct heap_thread* thread = this_heap_thread();
  if (!thread) return;
  struct heap_call* call = open_call_at(thread, sp);
  // Other functions may end in the same instruction, and have a return probe.
  if (!call || (is_exit && call->return_address != pc)) return;
  call->caller_sp = 0;
  const uint64_t block = block_of_call(call, cairn_arch_result(context));
  if (call->is_mmap) {
    if (call->descriptor >= 0)
      hold_thread(pid, CAIRN_HEAP_MMAP, block, call->descriptor);
    return;
  }
  const uint64_t size = call->size;
  if (!settle_call(thread, call, block) || !is_sampled_size(size, interval))
    return;

  const uint32_t slot = take_slot();
  struct slot_lock* lock = bpf_map_lookup_elem(&call_slots, &slot);
  struct cairn_scratch* scratch = bpf_map_lookup_elem(&call_scratch, &slot);
  if (!lock || !scratch) {
    count_unsampled_block();
    return;
  }
  begin_sample(&scratch->sample.head, CAIRN_RECORD_ALLOCATION,
               bpf_get_current_task_btf(), pid);
  save_context_registers(scratch, (const void*)context);
  add_stack_from_return(scratch, pc, sp);
  send_allocation(slot, block, size, interval);
  __sync_lock_test_and_set(&lock->taken, 0);
}

SEC("uprobe.s")
int cairn_heap(struct cairn_arch_registers* context) {
  const uint64_t interval = heap_control.interval;
  const uint32_t pid = probed_pid(bpf_get_current_task_btf());
  if (interval == 0 || pid == 0) return 0;
  uint32_t site = CAIRN_HEAP_EXIT;
  const bool has_returned =
      bpf_get_attach_cookie(context) == CAIRN_RETURN_COOKIE;
  if (!has_returned) {
    const uint32_t* found = probed_site(context);
    if (!found) return 0;
    site = *found;
  }
  if (site == CAIRN_HEAP_EXIT) {
    leave_allocator(context, !has_returned, pid, interval);
  } else if (site == CAIRN_HEAP_LOADED || site == CAIRN_HEAP_EXEC) {
    hold_thread(pid, site, cairn_arch_first_arguments(context).first, 0);
  } else if (site == CAIRN_HEAP_MMAP) {
    enter_mmap(context);
  } else {
    enter_allocator(context, site, interval);
  }
  return 0;
}

#endif  // CAIRN_BPF_HEAP_PROGRAM_H_
