#ifndef CAIRN_BPF_RUNTIMES_HASH_H_
#define CAIRN_BPF_RUNTIMES_HASH_H_

// Hashes for keys. They go a block at a time, so that a usual name takes
// neither a branch nor a call.

#include "bpf/runtimes/walk.h"

#define CAIRN_BLOCK_WORDS 8

struct cairn_hashing {
  struct cairn_runtime_walk* walk;
  uint64_t hash;
  uint64_t offset;
};

// The buffer's first half leaves room for a block after any word.
CAIRN_INLINE uint64_t* cairn_block_at(struct cairn_runtime_walk* walk,
                                      uint64_t offset) {
  return &walk->object[offset % (CAIRN_RUNTIME_BUFFER / 2) / 8];
}

CAIRN_INLINE void cairn_hash_block(struct cairn_hashing* hashing,
                                   uint64_t number) {
  const uint64_t* words = cairn_block_at(
      hashing->walk, hashing->offset + number * 8 * CAIRN_BLOCK_WORDS);
  uint64_t hash = hashing->hash;
#pragma unroll
  for (int i = 0; i < CAIRN_BLOCK_WORDS; ++i) hash = cairn_mix(hash, words[i]);
  hashing->hash = hash;
}

static long cairn_hash_later_block(uint32_t turn,
                                   struct cairn_hashing* hashing) {
  cairn_hash_block(hashing, turn + 1ULL);
  return 0;
}

// Of `size` bytes of walk->object, from an aligned `offset`. It clears the
// bytes that follow them.
CAIRN_INLINE uint64_t cairn_hash_object(struct cairn_runtime_walk* walk,
                                        uint64_t hash, uint64_t offset,
                                        uint64_t size) {
  uint64_t* tail = cairn_block_at(walk, offset + size);
  tail[0] &= (1ULL << size % 8 * 8) - 1;
#pragma unroll
  for (int i = 1; i < CAIRN_BLOCK_WORDS; ++i) tail[i] = 0;
  struct cairn_hashing hashing = {walk, hash, offset};
  cairn_hash_block(&hashing, 0);
  const uint32_t later_blocks = size / 8 / CAIRN_BLOCK_WORDS;
  if (later_blocks != 0) {
    CAIRN_LOOP(later_blocks, cairn_hash_later_block, &hashing);
  }
  return hashing.hash;
}

#endif  // CAIRN_BPF_RUNTIMES_HASH_H_
