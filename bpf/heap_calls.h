#ifndef CAIRN_BPF_HEAP_CALLS_H_
#define CAIRN_BPF_HEAP_CALLS_H_

// Pairs the entry of an allocator's function, which has the size, with its
// return, which has the block.
//
// An allocator calls itself, and an exception or longjmp leaves calls that
// never return. So there is no notion of being inside the allocator, which
// could go stale. A return finds its call by the stack pointer, and a block
// counts at the first return that brings it.

#include "bpf/heap_blocks.h"
#include "cairn/heap.h"

#define OPEN_HEAP_CALLS 8

struct heap_call {
  uint64_t caller_sp;  // 0 once it has returned.
  uint64_t return_address;
  uint64_t size;
  uint64_t result_at;  // Where posix_memalign puts the block, or 0.
  // The block that realloc was given, and its id in the table then.
  uint64_t old_block;
  uint64_t old_id;
  uint64_t blocks_before;  // heap_thread.blocks at the entry.
  // Of a file that mmap is to map where breakpoints can go; otherwise negative.
  int32_t descriptor;
  bool is_mmap;
};

struct heap_thread {
  uint64_t entries;
  struct heap_call calls[OPEN_HEAP_CALLS];  // The latest ones.
  uint64_t blocks;                          // How many it has been given.
  uint64_t last_block;
  uint64_t last_size;
};

struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct heap_thread);
} heap_threads SEC(".maps");

CAIRN_INLINE struct heap_thread* this_heap_thread(void) {
  return bpf_task_storage_get(&heap_threads, bpf_get_current_task_btf(), NULL,
                              BPF_LOCAL_STORAGE_GET_F_CREATE);
}

// OPEN_HEAP_CALLS if there is none. Global, so that the verifier checks its
// loop once.
__noinline uint32_t find_open_call(const struct heap_thread* thread,
                                   uint64_t caller_sp) {
  uint32_t index = 0;
  while (thread && index < OPEN_HEAP_CALLS &&
         thread->calls[index].caller_sp != caller_sp) {
    ++index;
  }
  return index;
}

// It takes the place of a call with the same stack pointer: one that jumped
// here at its end, or one that never returned.
CAIRN_INLINE struct heap_call* begin_heap_call(struct heap_thread* thread,
                                               uint64_t caller_sp) {
  uint64_t index = find_open_call(thread, caller_sp);
  if (index >= OPEN_HEAP_CALLS) index = thread->entries++;
  barrier_var(index);
  struct heap_call* call = &thread->calls[index % OPEN_HEAP_CALLS];
  *call = (struct heap_call){.caller_sp = caller_sp,
                             .blocks_before = thread->blocks};
  return call;
}

// Null if its entry was not seen.
CAIRN_INLINE struct heap_call* open_call_at(struct heap_thread* thread,
                                            uint64_t caller_sp) {
  uint64_t index = find_open_call(thread, caller_sp);
  barrier_var(index);
  return index < OPEN_HEAP_CALLS ? &thread->calls[index] : NULL;
}

CAIRN_INLINE void read_heap_arguments(uint32_t site, uint64_t first,
                                      uint64_t second, uint64_t third,
                                      struct heap_call* call) {
  switch (site) {
    case CAIRN_HEAP_CALLOC:
      call->size = first * second;
      break;
    case CAIRN_HEAP_MEMALIGN:
      call->size = second;
      break;
    case CAIRN_HEAP_POSIX_MEMALIGN:
      call->size = third;
      call->result_at = first;
      break;
    case CAIRN_HEAP_REALLOC:
    case CAIRN_HEAP_REALLOCARRAY:
      call->size = site == CAIRN_HEAP_REALLOC ? second : second * third;
      call->old_block = first;
      call->old_id = id_of_block(first);
      break;
    default:
      call->size = first;
  }
}

// Brings the table up to date for a call that has returned `block`. Returns
// whether that is an allocation which has not been counted yet.
CAIRN_INLINE bool settle_call(struct heap_thread* thread,
                              const struct heap_call* call, uint64_t block) {
  // A realloc that fails keeps its block. After one that worked, another thread
  // may already have been given that address.
  if (call->old_id != 0 && (block != 0 || call->size == 0) &&
      id_of_block(call->old_block) == call->old_id) {
    forget_block(call->old_block);
  }
  if (block == 0) return false;
  if (thread->blocks != call->blocks_before &&
      block - thread->last_block < thread->last_size) {
    // An inner call brought it. To align it, musl hands out a later part.
    if (block != thread->last_block) {
      const uint64_t id = forget_block(thread->last_block);
      if (id != 0) track_block(block, id);
      thread->last_block = block;
    }
    return false;
  }
  ++thread->blocks;
  thread->last_block = block;
  thread->last_size = call->size;
  // Whatever was here has been freed, even if by a function that has no probe.
  forget_block(block);
  return true;
}

#endif  // CAIRN_BPF_HEAP_CALLS_H_
