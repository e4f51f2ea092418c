#ifndef CAIRN_BPF_RUNTIMES_HOTSPOT_CODE_HEAP_H_
#define CAIRN_BPF_RUNTIMES_HOTSPOT_CODE_HEAP_H_

// Finds the blob of code at an address. HotSpot frees and reuses code without a
// word to the kernel, so the blob is read anew in each walk.

#include "bpf/runtimes/vm_walk.h"

// A segment map has a byte for each segment of its heap: how many segments to
// go back towards the start of the block.
#define HOTSPOT_FREE_SEGMENT 0xff
#define HOTSPOT_MOST_HOPS 256

// All of HotSpot's code is one range.
CAIRN_INLINE bool hotspot_is_code(const struct cairn_walk* walk,
                                  const struct cairn_vm_walk* vm,
                                  uint64_t address) {
  return cairn_range_has(&vm->vm.ranges[0], address & ~walk->signature_mask);
}

struct hotspot_hops {
  struct cairn_vm_walk* vm;
  uint64_t map, segment, is_at_start;
};

static long hotspot_hop(uint32_t turn, struct hotspot_hops* hops) {
  (void)turn;
  const uint64_t at = hops->map + hops->segment;
  const uint8_t back = cairn_vm_peek(hops->vm, at & ~7ULL) >> at % 8 * 8;
  hops->is_at_start = back == 0;
  hops->segment -= back;
  return back == 0 || back == HOTSPOT_FREE_SEGMENT;
}

// 0 if there is none.
CAIRN_ROUTINE uint64_t hotspot_block_at(struct cairn_vm_walk* vm, uint64_t pc) {
  if (!vm) return 0;
  const struct cairn_hotspot* jvm = &vm->vm.hotspot;
  uint64_t start = 0;
  struct hotspot_hops hops = {vm, 0, 0, false};
#pragma unroll
  for (int i = 0; i < CAIRN_CODE_HEAPS; ++i) {
    if (!cairn_range_has(&jvm->heaps[i], pc)) continue;
    start = jvm->heaps[i].start;
    hops.map = jvm->segment_maps[i];
  }
  if (start == 0) return 0;
  const uint32_t bits = jvm->segment_bits % 32;
  hops.segment = (pc - start) >> bits;
  CAIRN_LOOP(HOTSPOT_MOST_HOPS, hotspot_hop, &hops);
  return hops.is_at_start ? start + (hops.segment << bits) : 0;
}

CAIRN_INLINE uint64_t hotspot_blob_address(const struct cairn_vm_walk* vm,
                                           uint64_t field, uint64_t blob) {
  const uint64_t value = cairn_vm_field(vm, field);
  return vm->vm.hotspot.has_compact_blobs ? blob + (int32_t)value : value;
}

// Sets vm->blob, and leaves the block's head in vm->object. False if no blob is
// there.
CAIRN_ROUTINE int hotspot_read_blob(struct cairn_vm_walk* vm, uint64_t block) {
  if (!vm) return false;
  const struct cairn_hotspot* jvm = &vm->vm.hotspot;
  struct cairn_code_blob* blob = &vm->blob;
  blob->code.size = 0;
  if (!cairn_vm_read_object(vm, jvm->block_size + jvm->nmethod_size, block) ||
      (uint8_t)cairn_vm_field(vm, jvm->block_used) != 1) {
    return false;
  }
  const uint64_t start = block + jvm->block_size;
  const uint64_t size = (uint32_t)cairn_vm_field(vm, jvm->blob_size);
  const uint64_t room =
      (uint64_t)(uint32_t)cairn_vm_field(vm, jvm->block_length)
      << jvm->segment_bits % 32;
  const uint64_t code = hotspot_blob_address(vm, jvm->code_start, start);
  if (size > room || code - start >= size) return false;

  const uint64_t complete = cairn_vm_field(vm, jvm->frame_complete);
  blob->block = block;
  blob->code.start = code;
  blob->code.size = start + size - code;
  blob->name = cairn_vm_field(vm, jvm->blob_name);
  blob->frame_size = (int32_t)(8 * cairn_vm_field(vm, jvm->frame_size));
  blob->frame_complete =
      jvm->has_compact_blobs ? (int16_t)complete : (int32_t)complete;
  blob->is_method =
      (uint16_t)cairn_vm_field(vm, jvm->header_size) == jvm->nmethod_size;
  // No two compilations in a process have the same number.
  const uint32_t id = blob->is_method ? cairn_vm_field(vm, jvm->compile_id) : 0;
  blob->check = cairn_vm_check(cairn_mix(cairn_mix(blob->name, size), id));
  blob->deopt_handlers[0] = hotspot_blob_address(vm, jvm->deopt_handler, start);
  blob->deopt_handlers[1] =
      hotspot_blob_address(vm, jvm->deopt_mh_handler, start);
  blob->original_pc = (int32_t)cairn_vm_field(vm, jvm->original_pc);
  return true;
}

// Sets vm->blob.
CAIRN_INLINE bool hotspot_find_blob(struct cairn_vm_walk* vm, uint64_t pc) {
  if (cairn_range_has(&vm->blob.code, pc)) return true;
  // A hint's top bits tell whose it is, and the rest where the block was.
  const uint64_t hash = cairn_mix(vm->vm.address_space, pc);
  const uint64_t tag = hash << 48;
  uint64_t* hint = &vm->hints[hash >> (64 - CAIRN_VM_HINT_BITS)];
  if ((*hint ^ tag) >> 48 == 0 && hotspot_read_blob(vm, *hint ^ tag) &&
      cairn_range_has(&vm->blob.code, pc)) {
    return true;
  }
  const uint64_t block = hotspot_block_at(vm, pc);
  *hint = block | tag;
  return block != 0 && hotspot_read_blob(vm, block) &&
         cairn_range_has(&vm->blob.code, pc);
}

#endif  // CAIRN_BPF_RUNTIMES_HOTSPOT_CODE_HEAP_H_
