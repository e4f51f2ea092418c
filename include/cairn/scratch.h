#ifndef CAIRN_INCLUDE_CAIRN_SCRATCH_H_
#define CAIRN_INCLUDE_CAIRN_SCRATCH_H_

#include "cairn/layout.h"
#include "cairn/record.h"
#include "cairn/rule_tables.h"
#include "cairn/runtime_place.h"
#include "cairn/vm.h"
#include "cairn/walk.h"

#define CAIRN_WINDOW_SIZE 1024
#define CAIRN_SAVED_REGISTER_WORDS 36

#define CAIRN_RECENT_RULE_BITS 9
#define CAIRN_RECENT_PLACES 16
#define CAIRN_RUNTIME_WALK_ROOM (48 << 10)

// A rule that an earlier walk found. It saves lookups in tables that are too
// large to stay in the CPU's caches between samples.
struct cairn_recent_rule {
  uint64_t key;  // Its address, XOR cairn_scratch.rule_owner.
  uint16_t index;
  // The rest is a plain rule in short; see bpf/plain_frames.h.
  uint16_t cfa_offset;  // 0 if the rule is not plain.
  uint8_t cfa_is_from_fp;
  // How many words below the CFA these are saved, or 0 if they are unchanged.
  uint8_t return_depth;
  uint8_t fp_depth;
  uint8_t base_depth;
};
CAIRN_ASSERT_SIZE(cairn_recent_rule, 16);

// Where a BPF program builds a sample. Userspace only sizes it.
struct cairn_scratch {
  struct cairn_vm_walk vm;
  struct cairn_runtime_place recent_places[CAIRN_RECENT_PLACES];  // By PID.
  struct cairn_recent_rule recent_rules[1 << CAIRN_RECENT_RULE_BITS];
  uint64_t rule_owner;  // A hash of the process and its epoch.
  uint64_t code_mark;   // 0 if the process is known to have no runtime.
  struct cairn_walk walk;
  uint64_t saved_registers[CAIRN_SAVED_REGISTER_WORDS];
  struct cairn_mapping last_mapping;
  uint64_t window_start;
  uint64_t window_size;
  // Words, or the compiler would read each one a byte at a time.
  uint64_t window[CAIRN_WINDOW_SIZE / 8];
  struct cairn_sample sample;  // Runs on past the struct's end.
};
CAIRN_ASSERT(sizeof(struct cairn_scratch) == 19064);
CAIRN_ASSERT_OFFSET(cairn_scratch, sample, 18960);

// Before the kernel's frames.
CAIRN_INLINE uint64_t cairn_most_user_words(uint64_t max_depth) {
  return max_depth + cairn_runtime_words(max_depth, max_depth);
}

CAIRN_INLINE uint64_t cairn_max_payload_offset(uint64_t max_depth) {
  return cairn_frame_offset(cairn_most_user_words(max_depth) +
                            CAIRN_MAX_KERNEL_FRAMES);
}

// `max_payload` is a multiple of 8.
CAIRN_INLINE uint64_t cairn_scratch_size(uint64_t max_depth,
                                         uint64_t max_payload) {
  // A walk of a runtime's frames borrows the payload's room.
  const uint64_t borrowed = (max_depth + 1) / 2 * 8 + CAIRN_RUNTIME_WALK_ROOM;
  return offsetof(struct cairn_scratch, sample) +
         cairn_max_payload_offset(max_depth) +
         (max_payload > borrowed ? max_payload : borrowed);
}

#endif  // CAIRN_INCLUDE_CAIRN_SCRATCH_H_
