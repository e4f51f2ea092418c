#ifndef CAIRN_BPF_HEAP_BLOCKS_H_
#define CAIRN_BPF_HEAP_BLOCKS_H_

// The table of sampled blocks that have not been freed. A free sends no record,
// since one that the ring buffer dropped would turn into a leak. Userspace
// reads the table instead.

#include "bpf/stacks.h"
#include "cairn/heap.h"

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, CAIRN_MOST_BLOCKS);
  __type(key, struct cairn_block);
  __type(value, uint64_t);  // cairn_allocation.id, which is never 0.
} heap_blocks SEC(".maps");

// A child of vfork runs on its parent's heap.
CAIRN_INLINE const struct task_struct* heap_owner(void) {
  const struct task_struct* task = bpf_get_current_task_btf();
  return task->vfork_done ? task->real_parent : task;
}

// 0 if the block is not in the table.
__noinline uint64_t id_of_block(uint64_t address) {
  const struct cairn_block block = {address_space_of(heap_owner()), address};
  const uint64_t* id = bpf_map_lookup_elem(&heap_blocks, &block);
  return id ? *id : 0;
}

// A block that does not fit is lost to `live`, and counted.
__noinline int track_block(uint64_t address, uint64_t id) {
  const struct cairn_block block = {address_space_of(heap_owner()), address};
  if (bpf_map_update_elem(&heap_blocks, &block, &id, BPF_ANY) != 0) {
    count(CAIRN_COUNT_TAKEN);
    count(CAIRN_COUNT_HEAP_TABLE_FULL);
  }
  return 0;
}

// Returns the id that it had, or 0. Few blocks have one, and a lookup, unlike a
// deletion, takes no lock.
__noinline uint64_t forget_block(uint64_t address) {
  const struct cairn_block block = {address_space_of(heap_owner()), address};
  const uint64_t* found = bpf_map_lookup_elem(&heap_blocks, &block);
  if (!found) return 0;
  const uint64_t id = *found;
  bpf_map_delete_elem(&heap_blocks, &block);
  return id;
}

#endif  // CAIRN_BPF_HEAP_BLOCKS_H_
