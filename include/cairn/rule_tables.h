#ifndef CAIRN_INCLUDE_CAIRN_RULE_TABLES_H_
#define CAIRN_INCLUDE_CAIRN_RULE_TABLES_H_

// What userspace has taught BPF. Each file gets a range of "code addresses",
// the same in every process. A process's table turns its addresses into those,
// and the rule cache turns those into rules.

#include "cairn/layout.h"
#include "cairn/rule.h"

#define CAIRN_CODE_ADDRESS_BITS 45
#define CAIRN_BLOCK_BITS 5
#define CAIRN_BLOCK_MASK ((1U << CAIRN_BLOCK_BITS) - 1)
#define CAIRN_RULE_INDEX_BITS 14
#define CAIRN_RULES (1U << CAIRN_RULE_INDEX_BITS)
#define CAIRN_SLOT_BITS 18
#define CAIRN_SLOTS (1U << CAIRN_SLOT_BITS)
#define CAIRN_PROBES 16

#define CAIRN_PROCESS_BUCKETS 4096
#define CAIRN_TABLES_PER_BUCKET 7

// Where the tables of some processes are, chosen by PID. It is one cache line.
struct cairn_process_bucket {
  // Rises once a mapping has been taken out of one of their tables.
  uint32_t epoch;
  uint32_t padding;
  uint64_t
      tables[CAIRN_TABLES_PER_BUCKET];  // See cairn_table_place; 0 is free.
};
CAIRN_ASSERT_SIZE(cairn_process_bucket, 64);

// Userspace writes this in place while BPF reads it. An entry is one word, so
// that it cannot be seen half written. From the top it holds a block of code,
// the first and the last byte in it that the entry covers, and a rule's index.
// Index 0 is no rule, and a word of 0 a free slot.
struct cairn_rule_cache {
  struct cairn_process_bucket processes[CAIRN_PROCESS_BUCKETS];
  struct cairn_rule rules[CAIRN_RULES];
  uint64_t entries[CAIRN_SLOTS + CAIRN_PROBES];
};
CAIRN_ASSERT_SIZE(cairn_rule_cache, 2883712);
CAIRN_ASSERT_OFFSET(cairn_rule_cache, rules, 262144);
CAIRN_ASSERT_OFFSET(cairn_rule_cache, entries, 786432);
CAIRN_ASSERT(CAIRN_CODE_ADDRESS_BITS + CAIRN_BLOCK_BITS +
                 CAIRN_RULE_INDEX_BITS ==
             64);

// `first` and `last` are code addresses in one block.
CAIRN_INLINE uint64_t cairn_rule_entry(uint64_t first, uint64_t last,
                                       uint64_t index) {
  return (first << CAIRN_BLOCK_BITS | (last & CAIRN_BLOCK_MASK))
             << CAIRN_RULE_INDEX_BITS |
         index;
}

// Its upper bits are the well mixed ones.
CAIRN_INLINE uint64_t cairn_hash(uint64_t value) {
  return value * 0x9e3779b97f4a7c15ULL;
}

// An address's entry is among the CAIRN_PROBES slots from this one.
CAIRN_INLINE uint64_t cairn_home_slot(uint64_t code_address) {
  return cairn_hash(code_address >> CAIRN_BLOCK_BITS) >> (64 - CAIRN_SLOT_BITS);
}

CAIRN_INLINE uint32_t cairn_cached_rule_index(
    const struct cairn_rule_cache* cache, uint64_t code_address) {
  const volatile uint64_t* slots =
      &cache->entries[cairn_home_slot(code_address)];
  for (int i = 0; i < CAIRN_PROBES; ++i) {
    const uint64_t entry = slots[i];
    if (entry == 0) break;
    const uint64_t first = entry >> (CAIRN_RULE_INDEX_BITS + CAIRN_BLOCK_BITS);
    const uint64_t span =
        ((entry >> CAIRN_RULE_INDEX_BITS) - first) & CAIRN_BLOCK_MASK;
    if (code_address - first <= span) return entry & (CAIRN_RULES - 1);
  }
  return 0;
}

struct cairn_mapping {
  uint64_t start;
  uint64_t size;
  uint64_t code_address;  // Of `start`.
  uint32_t rule_index;    // If not 0, the rule for all of the mapping.
  uint32_t seal;          // See cairn_seal_of.
};
CAIRN_ASSERT_SIZE(cairn_mapping, 32);
CAIRN_ASSERT_OFFSET(cairn_mapping, start, 0);
CAIRN_ASSERT_OFFSET(cairn_mapping, size, 8);
CAIRN_ASSERT_OFFSET(cairn_mapping, code_address, 16);
CAIRN_ASSERT_OFFSET(cairn_mapping, rule_index, 24);
CAIRN_ASSERT_OFFSET(cairn_mapping, seal, 28);

// A process's table is the mappings that its samples have met, by address. All
// tables lie in one array, the pool.
#define CAIRN_TABLE_BITS 14
#define CAIRN_TABLE_MAPPINGS (1U << CAIRN_TABLE_BITS)

// From the top: a PID, where its table begins in the pool, and its size.
CAIRN_INLINE uint64_t cairn_table_place(uint64_t pid, uint64_t first,
                                        uint64_t size) {
  return pid << 40 | first << 16 | size;
}
CAIRN_INLINE uint64_t cairn_table_pid(uint64_t place) { return place >> 40; }
CAIRN_INLINE uint32_t cairn_table_first(uint64_t place) {
  return (place >> 16) & 0xffffff;
}
CAIRN_INLINE uint32_t cairn_table_size(uint64_t place) {
  return place & 0xffff;
}

// The process's place, or 0.
CAIRN_INLINE uint64_t cairn_find_table(const struct cairn_rule_cache* cache,
                                       uint32_t pid) {
  const volatile uint64_t* places =
      cache->processes[pid % CAIRN_PROCESS_BUCKETS].tables;
  for (int i = 0; i < CAIRN_TABLES_PER_BUCKET; ++i) {
    const uint64_t place = places[i];
    if (cairn_table_pid(place) == pid) return place;
  }
  return 0;
}

// No two processes share this, nor one before and after an exec.
CAIRN_INLINE uint64_t cairn_process_hash(uint32_t pid, uint64_t address_space) {
  return cairn_hash(cairn_hash(address_space) + pid);
}

// Userspace rewrites and moves tables while BPF reads them. So BPF copies a
// mapping, and trusts the copy only if this checksum shows that it is whole,
// and the process's own.
CAIRN_INLINE uint32_t cairn_seal_of(const struct cairn_mapping* mapping,
                                    uint64_t process_hash) {
  const uint64_t words[] = {mapping->start, mapping->size,
                            mapping->code_address, mapping->rule_index};
  uint64_t seal = process_hash;
  for (int i = 0; i < 4; ++i) seal = cairn_hash(seal ^ seal >> 32 ^ words[i]);
  return seal >> 32;
}

#endif  // CAIRN_INCLUDE_CAIRN_RULE_TABLES_H_
