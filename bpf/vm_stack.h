#ifndef CAIRN_BPF_VM_STACK_H_
#define CAIRN_BPF_VM_STACK_H_

// Takes the current task's walk through the code of a virtual machine. Such
// code has no unwind rules, so other processes pay for none of this.

#include "bpf/runtimes/vm_list.h"
#include "bpf/state.h"
#include "cairn/record.h"

struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, CAIRN_VMS);
  __type(key, uint32_t);
  __type(value, struct cairn_vm);
} vms SEC(".maps");

CAIRN_INLINE bool cairn_vm_copy(struct cairn_vm_walk* vm, void* to,
                                uint64_t size, uint64_t address) {
  (void)vm;
  return bpf_probe_read_user(to, size, (const void*)address) == 0;
}

// From a little below `address`, where a frame's other slots are.
__noinline int fill_vm_window(struct cairn_vm_walk* vm, uint64_t address) {
  if (!vm) return 0;
  const uint64_t into_page = address % CAIRN_PAGE_SIZE;
  const uint64_t start = address - (into_page < 32 ? into_page : 32);
  uint64_t size = CAIRN_PAGE_SIZE - start % CAIRN_PAGE_SIZE;
  barrier_var(size);
  if (size > CAIRN_VM_WINDOW) size = CAIRN_VM_WINDOW;
  vm->window_start = start;
  vm->window_size = size;
  return bpf_probe_read_user(vm->window, size, (const void*)start);
}

CAIRN_INLINE uint64_t cairn_vm_stack(struct cairn_vm_walk* vm,
                                     uint64_t address) {
  if (address - vm->window_start >= vm->window_size) {
    fill_vm_window(vm, address & ~7ULL);
  }
  return vm->window[(address - vm->window_start) % CAIRN_VM_WINDOW / 8];
}

CAIRN_INLINE void forget_vm(struct cairn_scratch* scratch) {
  scratch->vm.frame_count = scratch->vm.is_loaded = scratch->vm.is_in_vm = 0;
}

// For a walk that has no rule to go on with: whether it is in such code.
__noinline int enter_vm(struct cairn_scratch* scratch) {
  if (!scratch) return false;
  struct cairn_vm_walk* vm = &scratch->vm;
  if (!vm->is_loaded) {
    const uint32_t pid = scratch->sample.head.pid;
    const struct cairn_vm* taught = bpf_map_lookup_elem(&vms, &pid);
    if (!taught) return false;
    bpf_probe_read_kernel(&vm->vm, sizeof(vm->vm), taught);
    if (vm->vm.address_space != scratch->sample.head.address_space)
      return false;
    vm->is_loaded = true;
    cairn_begin_vm_walk(vm);
  }
  vm->left_stub = false;
  vm->is_in_vm = cairn_vm_range_at(vm, scratch->walk.pc) != 0;
  return vm->is_in_vm;
}

// Until the native frames are all in place, these wait where they would go
// after the most that there can be.
CAIRN_INLINE struct cairn_vm_frame* waiting_vm_frames(
    struct cairn_scratch* scratch) {
  return (void*)((uint8_t*)&scratch->sample +
                 cairn_frame_offset(settings.max_depth) +
                 sizeof(struct cairn_runtime_stack));
}

// As cairn_step, for the native frame with the number `place`.
CAIRN_INLINE int step_in_vm(struct cairn_scratch* scratch, uint64_t place,
                            uint64_t* frame) {
  struct cairn_vm_walk* vm = &scratch->vm;
  const uint64_t exact = scratch->walk.interrupted ? CAIRN_FRAME_EXACT : 0;
  const int stop = cairn_step_vm(&scratch->walk, vm);
  *frame = vm->pc | exact;
  uint64_t count = vm->frame_count;
  barrier_var(count);
  if (vm->has_frame && count < settings.max_depth) {
    vm->frame.native_frame = place;
    waiting_vm_frames(scratch)[count] = vm->frame;
    vm->frame_count = count + 1;
  }
  vm->is_in_vm = cairn_vm_range_at(vm, scratch->walk.pc) != 0;
  return stop;
}

// After the native frames are in place. False if there is nothing to add.
CAIRN_INLINE bool add_vm_stack(struct cairn_scratch* scratch) {
  struct cairn_sample_head* head = &scratch->sample.head;
  uint64_t count = scratch->vm.frame_count;
  uint64_t natives = *(volatile uint16_t*)&head->user_frames;
  barrier_var(count);
  barrier_var(natives);
  if (count == 0 || count > settings.max_depth ||
      natives > settings.max_depth) {
    return false;
  }
  struct cairn_runtime_stack* stack =
      (void*)((uint8_t*)&scratch->sample + cairn_frame_offset(natives));
  *stack = (struct cairn_runtime_stack){.runtime = scratch->vm.vm.runtime,
                                        .outcome = CAIRN_RUNTIME_IN_VM,
                                        .frame_count = count};
  // The two may overlap, which does no harm to a copy that goes upwards.
  bpf_probe_read_kernel(stack + 1, count * sizeof(struct cairn_vm_frame),
                        waiting_vm_frames(scratch));
  head->runtime_words = cairn_runtime_words(count, 0);
  return true;
}

#endif  // CAIRN_BPF_VM_STACK_H_
