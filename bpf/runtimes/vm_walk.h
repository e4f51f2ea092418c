#ifndef CAIRN_BPF_RUNTIMES_VM_WALK_H_
#define CAIRN_BPF_RUNTIMES_VM_WALK_H_

// What the steps through a virtual machine's frames share. Like the rest of
// this folder it is compiled for BPF and natively, and trusts nothing that it
// reads.

#include <stdbool.h>

#include "bpf/runtimes/routine.h"
#include "cairn/rule_tables.h"
#include "cairn/stop_reason.h"
#include "cairn/vm.h"
#include "cairn/walk.h"
#include "registers.h"

// A step returns one of these two, or a cairn_stop_reason.
#define CAIRN_VM_STEPPED CAIRN_STOP_UNKNOWN
// From a step for special cases: this frame is none of them.
#define CAIRN_VM_ORDINARY (-1)

// Whoever includes this defines the next two.

// From the process. On failure `to` is all zeros.
CAIRN_INLINE bool cairn_vm_copy(struct cairn_vm_walk* vm, void* to,
                                uint64_t size, uint64_t address);
// From the thread's stack; 0 on failure. It is cheapest from low to high.
CAIRN_INLINE uint64_t cairn_vm_stack(struct cairn_vm_walk* vm,
                                     uint64_t address);

// Once vm->vm is in place.
CAIRN_INLINE void cairn_begin_vm_walk(struct cairn_vm_walk* vm) {
  vm->frame_count = vm->left_stub = 0;
  vm->window_size = vm->blob.code.size = vm->recent_range.size = 0;
  // No object or instruction has this address, and a forged one may well be 0.
  vm->recent_owner.address = ~0ULL;
#pragma unroll
  for (int i = 0; i < CAIRN_VM_RECENT; ++i) {
    vm->recent_functions[i].address = vm->recent_code[i].address = ~0ULL;
  }
}

CAIRN_INLINE uint64_t cairn_vm_peek(struct cairn_vm_walk* vm,
                                    uint64_t address) {
  cairn_vm_copy(vm, vm->object, sizeof(uint64_t), address);
  return vm->object[0];
}

CAIRN_INLINE bool cairn_vm_read_object(struct cairn_vm_walk* vm, uint64_t size,
                                       uint64_t address) {
  CAIRN_OPAQUE(size);
  return size <= CAIRN_VM_OBJECT &&
         cairn_vm_copy(vm, vm->object, size, address);
}

// Of that object, the bytes from `offset` to the end of that word.
CAIRN_INLINE uint64_t cairn_vm_field(const struct cairn_vm_walk* vm,
                                     uint64_t offset) {
  return vm->object[offset % CAIRN_VM_OBJECT / 8] >> offset % 8 * 8;
}

CAIRN_INLINE bool cairn_range_has(const struct cairn_code_range* range,
                                  uint64_t address) {
  return address - range->start < range->size;
}

// A bit for the range of the machine's code that holds `address`, or 0.
CAIRN_ROUTINE uint32_t cairn_vm_find_range(struct cairn_vm_walk* vm,
                                           uint64_t address) {
  if (!vm) return 0;
#pragma unroll
  for (uint32_t i = 0; i < CAIRN_VM_RANGES; ++i) {
    if (i >= vm->vm.range_count) break;
    if (!cairn_range_has(&vm->vm.ranges[i], address)) continue;
    vm->recent_range = vm->vm.ranges[i];
    return vm->recent_range_bit = 1U << i;
  }
  return 0;
}

// The same during a walk, whose frames mostly share a range.
CAIRN_INLINE uint32_t cairn_vm_range_at(struct cairn_vm_walk* vm,
                                        uint64_t address) {
  return cairn_range_has(&vm->recent_range, address)
             ? vm->recent_range_bit
             : cairn_vm_find_range(vm, address);
}

CAIRN_INLINE uint64_t cairn_vm_recent_index(uint64_t address) {
  return cairn_hash(address) >> (64 - CAIRN_VM_RECENT_BITS);
}

// It is another's, unless its address is that.
CAIRN_INLINE struct cairn_vm_recent* cairn_vm_recent_function(
    struct cairn_vm_walk* vm, uint64_t address) {
  return &vm->recent_functions[cairn_vm_recent_index(address)];
}

// Never 0.
CAIRN_INLINE uint32_t cairn_vm_check(uint64_t hash) {
  return (uint32_t)(cairn_hash(hash) >> 32) | 1;
}

CAIRN_INLINE void cairn_vm_give_frame(struct cairn_vm_walk* vm, uint64_t object,
                                      uint32_t check, uint64_t position) {
  vm->has_frame = true;
  vm->frame.object = object;
  vm->frame.check = check;
  vm->frame.position =
      position < CAIRN_NO_POSITION ? position : CAIRN_NO_POSITION;
}

// Of an interrupted frame. Those that a signal has saved are not fetched.
CAIRN_INLINE uint64_t cairn_vm_register(const struct cairn_walk* walk,
                                        int number) {
  return walk->signal_context == 0 ? walk->registers[number] : 0;
}

CAIRN_INLINE int cairn_vm_return_to(struct cairn_walk* walk, uint64_t pc,
                                    uint64_t sp, uint64_t fp) {
  pc &= ~walk->signature_mask;
  // Each step must raise the stack pointer, so that a cycle ends.
  if (sp < walk->sp + !walk->interrupted || sp % 8 != 0) {
    return CAIRN_STOP_BAD_FRAME;
  }
  if (pc < CAIRN_PAGE_SIZE || pc >= CAIRN_FRAME_EXACT) {
    return pc == 0 ? CAIRN_STOP_UNREADABLE_STACK : CAIRN_STOP_UNMAPPED_ADDRESS;
  }
  walk->pc = pc;
  walk->sp = sp;
  walk->fp = fp;
  walk->base_slot = CAIRN_BASE_UNKNOWN;
  walk->interrupted = walk->fp_is_from_frame_record = walk->arch_flags = 0;
  return CAIRN_VM_STEPPED;
}

// By a frame record: the caller's frame pointer, and then the return address.
CAIRN_INLINE int cairn_vm_follow_record(struct cairn_walk* walk,
                                        struct cairn_vm_walk* vm,
                                        uint64_t record) {
  if (record < walk->sp || record % 8 != 0) return CAIRN_STOP_BAD_FRAME;
  const uint64_t fp = cairn_vm_stack(vm, record);
  return cairn_vm_return_to(walk, cairn_vm_stack(vm, record + 8), record + 16,
                            fp);
}

// Fills vm->code with the instructions about `pc`.
CAIRN_INLINE void cairn_vm_read_code(struct cairn_vm_walk* vm, uint64_t pc) {
  cairn_vm_copy(vm, vm->code, CAIRN_CODE_BEFORE + CAIRN_CODE_AFTER,
                pc - CAIRN_CODE_BEFORE);
}

// Eight of those bytes, from `offset` after that address.
CAIRN_INLINE uint64_t cairn_vm_code(const struct cairn_vm_walk* vm,
                                    int64_t offset) {
  const uint64_t at = offset + CAIRN_CODE_BEFORE;
  const uint64_t shift = at % 8 * 8;
  return vm->code[at / 8 % 16] >> shift | vm->code[(at / 8 + 1) % 16]
                                              << 1 << (63 - shift);
}

// Instructions are 4-byte aligned where calls use a link register.
#define CAIRN_CODE_STRIDE (CAIRN_ARCH_PUSHED_BY_CALL != 0 ? 1 : 4)
#define CAIRN_NOT_IN_CODE 1000

struct cairn_code_search {
  const struct cairn_vm_walk* vm;
  int64_t first;
  uint64_t mask, bytes;
  // Apart from `first`, since Linux 6.12's verifier never ends a loop that
  // changes what it indexes with.
  int64_t found;
};

static long cairn_try_code(uint32_t turn, struct cairn_code_search* search) {
  const int64_t offset = search->first + (int64_t)turn * CAIRN_CODE_STRIDE;
  if ((cairn_vm_code(search->vm, offset) & search->mask) != search->bytes) {
    return 0;
  }
  search->found = offset;
  return 1;
}

// The first offset from `first` and below `end` with those bytes under `mask`.
CAIRN_ROUTINE int cairn_vm_find_code(const struct cairn_vm_walk* vm, int first,
                                     int end, uint64_t mask, uint64_t bytes) {
  if (!vm || first >= end) return CAIRN_NOT_IN_CODE;
  struct cairn_code_search search = {vm, first, mask, bytes, CAIRN_NOT_IN_CODE};
  const uint32_t count = (uint32_t)(end - first) / CAIRN_CODE_STRIDE;
  CAIRN_LOOP(count, cairn_try_code, &search);
  return (int)search.found;
}

CAIRN_INLINE bool cairn_vm_has_code(const struct cairn_vm_walk* vm, int first,
                                    int end, uint64_t mask, uint64_t bytes) {
  return cairn_vm_find_code(vm, first, end, mask, bytes) != CAIRN_NOT_IN_CODE;
}

#endif  // CAIRN_BPF_RUNTIMES_VM_WALK_H_
