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

// Userspace writes this in place while BPF reads it. An entry is one word, so
// that it cannot be seen half written. From the top it holds a block of code,
// the first and the last byte in it that the entry covers, and a rule's index.
// Index 0 is no rule, and a word of 0 a free slot.
struct cairn_rule_cache {
  // Rises once a mapping has been taken out of a process's table.
  uint32_t epoch;
  uint32_t padding[7];
  struct cairn_rule rules[CAIRN_RULES];
  uint64_t entries[CAIRN_SLOTS + CAIRN_PROBES];
};
CAIRN_ASSERT_SIZE(cairn_rule_cache, 2621600);
CAIRN_ASSERT_OFFSET(cairn_rule_cache, rules, 32);
CAIRN_ASSERT_OFFSET(cairn_rule_cache, entries, 524320);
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
  uint32_t padding;
};
CAIRN_ASSERT_SIZE(cairn_mapping, 32);
CAIRN_ASSERT_OFFSET(cairn_mapping, start, 0);
CAIRN_ASSERT_OFFSET(cairn_mapping, size, 8);
CAIRN_ASSERT_OFFSET(cairn_mapping, code_address, 16);
CAIRN_ASSERT_OFFSET(cairn_mapping, rule_index, 24);

#define CAIRN_PROCESS_TABLES 1024
#define CAIRN_TABLE_MAPPINGS 64

// The mappings that a process's samples have met, by PID.
struct cairn_process_table {
  uint64_t address_space;  // See cairn_sample_head.
  uint32_t generation;     // Differs from the last table's.
  uint32_t size;
  struct cairn_mapping mappings[CAIRN_TABLE_MAPPINGS];
};
CAIRN_ASSERT_SIZE(cairn_process_table, 2064);
CAIRN_ASSERT_OFFSET(cairn_process_table, address_space, 0);
CAIRN_ASSERT_OFFSET(cairn_process_table, generation, 8);
CAIRN_ASSERT_OFFSET(cairn_process_table, size, 12);
CAIRN_ASSERT_OFFSET(cairn_process_table, mappings, 16);

#endif  // CAIRN_INCLUDE_CAIRN_RULE_TABLES_H_
