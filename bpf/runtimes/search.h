#ifndef CAIRN_BPF_RUNTIMES_SEARCH_H_
#define CAIRN_BPF_RUNTIMES_SEARCH_H_

// Finds a runtime with no help from userspace, so that a process's first sample
// has its frames. An interpreter keeps a pointer to each thread's state under a
// pthread key or in a thread-local variable, so the search tries those words.

#include "bpf/runtimes/list.h"
#include "thread_storage.h"

// Of the table of libraries, in which glibc takes two for each.
#define CAIRN_SEARCHED_DTV_WORDS 128
#define CAIRN_SEARCHED_LIBRARY_WORDS 16
// Of a thread's state, as much as any runtime needs to tell its own by.
#define CAIRN_SEARCHED_HEAD 248

// Of walk->place.slot; 0 if the way there is cut.
CAIRN_INLINE uint64_t cairn_slot_address(struct cairn_runtime_walk* walk) {
  const struct cairn_thread_slot* slot = &walk->place.slot;
  if (slot->hop_count == CAIRN_GLOBAL_SLOT) return walk->place.addresses[0];
  uint64_t address = walk->thread_pointer;
#pragma unroll
  for (int hop = 0; hop < 2; ++hop) {
    if (hop >= slot->hop_count) break;
    address = cairn_peek(walk, address + slot->hops[hop]);
    if (!cairn_may_be_pointer(address)) return 0;
  }
  return address + slot->offset;
}

struct cairn_search {
  struct cairn_runtime_walk* walk;
  uint64_t address;
};

static long cairn_try_word(uint32_t index, struct cairn_search* search) {
  struct cairn_runtime_walk* walk = search->walk;
  const uint64_t word =
      cairn_viewed_upward(walk, search->address + 8ULL * index);
  if (!cairn_may_be_pointer(word) ||
      !cairn_copy_memory(walk, walk->object, CAIRN_SEARCHED_HEAD, word)) {
    return 0;
  }
  walk->opened.address = word;
  walk->place.runtime = cairn_recognize_runtime(walk);
  if (walk->place.runtime == CAIRN_RUNTIME_NONE) return 0;
  walk->place.slot.offset += 8 * index;
  return 1;
}

// Tries `count` words, the first at walk->place.slot.
CAIRN_ROUTINE int cairn_search_words(struct cairn_runtime_walk* walk,
                                     uint32_t count) {
  if (!walk) return false;
  struct cairn_search search = {walk, cairn_slot_address(walk)};
  if (search.address == 0) return false;
  CAIRN_LOOP(count, cairn_try_word, &search);
  return walk->place.runtime != CAIRN_RUNTIME_NONE;
}

CAIRN_INLINE bool cairn_search_at(struct cairn_runtime_walk* walk,
                                  int16_t hop_count, int16_t first_hop,
                                  int16_t second_hop, int16_t offset,
                                  uint32_t count) {
  struct cairn_thread_slot* slot = &walk->place.slot;
  slot->hop_count = hop_count;
  slot->hops[0] = first_hop;
  slot->hops[1] = second_hop;
  slot->offset = offset;
  return cairn_search_words(walk, count);
}

struct cairn_library_search {
  struct cairn_runtime_walk* walk;
  uint64_t table;
  int16_t table_at;
};

static long cairn_try_library(uint32_t turn,
                              struct cairn_library_search* search) {
  struct cairn_runtime_walk* walk = search->walk;
  const int16_t at = 8 * (turn + 1);
  const uint64_t block = cairn_peek(walk, search->table + at);
  // Two empty words in a row end the table.
  walk->steps = block == 0 ? walk->steps + 1 : 0;
  if (cairn_may_be_pointer(block)) {
    cairn_search_at(walk, 2, search->table_at, at, 0,
                    CAIRN_SEARCHED_LIBRARY_WORDS);
  }
  return walk->steps == 2 || walk->place.runtime != CAIRN_RUNTIME_NONE;
}

// The variables of libraries that were loaded by dlopen are reached only here.
CAIRN_INLINE bool cairn_search_libraries(struct cairn_runtime_walk* walk,
                                         int16_t table_at) {
  struct cairn_library_search search = {
      walk, cairn_peek(walk, walk->thread_pointer + table_at), table_at};
  if (!cairn_may_be_pointer(search.table)) return false;
  walk->steps = 0;
  CAIRN_LOOP(CAIRN_SEARCHED_DTV_WORDS, cairn_try_library, &search);
  return walk->place.runtime != CAIRN_RUNTIME_NONE;
}

// Fills in walk->place, all but its process.
CAIRN_ROUTINE int cairn_search_runtime(struct cairn_runtime_walk* walk) {
  if (!walk) return false;
  walk->place.runtime = CAIRN_RUNTIME_NONE;
  walk->window_size = 0;
  return cairn_search_at(walk, 0, 0, 0, CAIRN_ARCH_GLIBC_KEYS,
                         CAIRN_ARCH_GLIBC_KEY_WORDS) ||
         cairn_search_at(walk, 1, CAIRN_ARCH_GLIBC_MORE_KEYS, 0, 0, 64) ||
         cairn_search_at(walk, 1, CAIRN_ARCH_MUSL_KEYS, 0, 0, 32) ||
         cairn_search_at(walk, 0, 0, 0, CAIRN_ARCH_STATIC_TLS, 128) ||
         cairn_search_libraries(walk, CAIRN_ARCH_GLIBC_DTV) ||
         (CAIRN_ARCH_MUSL_DTV != CAIRN_ARCH_GLIBC_DTV &&
          cairn_search_libraries(walk, CAIRN_ARCH_MUSL_DTV));
}

#endif  // CAIRN_BPF_RUNTIMES_SEARCH_H_
