#ifndef CAIRN_BPF_WALK_ENV_H_
#define CAIRN_BPF_WALK_ENV_H_

// The walker's primitives over the current task's memory and the taught rules.

#include "bpf/dialect.h"
#include "bpf/state.h"
#include "bpf/unwind/primitives.h"
#include "cairn/rule_tables.h"
#include "registers.h"

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(max_entries, 1);
  __uint(key_size, sizeof(uint32_t));
  __uint(value_size, sizeof(struct cairn_rule_cache));
} rule_cache SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(max_entries, 1);
  __type(key, uint32_t);
  __type(value, struct cairn_mapping);
} mapping_pool SEC(".maps");

struct cairn_walk_env {
  struct cairn_scratch* scratch;
  const struct cairn_rule_cache* cache;
  // Fail rather than make a call. It is a constant wherever it is read.
  bool only_scratch;
};

CAIRN_INLINE const struct cairn_rule_cache* taught_rules(void) {
  const uint32_t zero = 0;
  return bpf_map_lookup_elem(&rule_cache, &zero);
}

CAIRN_INLINE uint64_t process_hash(const struct cairn_sample_head* head) {
  return cairn_process_hash(head->pid, head->address_space);
}

// The functions that are not inlined are global, so that the verifier checks
// each once rather than on every path through the walker.

// One copy serves many frames. It stops at the page's end, as the next page may
// not be there.
__noinline int fill_window(scratch_handle handle, uint64_t address) {
  struct cairn_scratch* scratch = scratch_of(handle);
  if (!scratch) return 0;
  uint64_t size = CAIRN_PAGE_SIZE - address % CAIRN_PAGE_SIZE;
  barrier_var(size);
  if (size > CAIRN_WINDOW_SIZE) size = CAIRN_WINDOW_SIZE;
  const bool read =
      bpf_probe_read_user(scratch->window, size, (const void*)address) == 0;
  scratch->window_start = address;
  scratch->window_size = read ? size : 0;
  return read;
}

CAIRN_INLINE bool cairn_read_word(struct cairn_walk_env* env, uint64_t address,
                                  uint64_t* word) {
  struct cairn_scratch* scratch = env->scratch;
  if (address - scratch->window_start >= scratch->window_size &&
      (env->only_scratch || !fill_window(handle_of(scratch), address))) {
    return false;
  }
  const uint64_t offset = address - scratch->window_start;
  *word = scratch->window[offset % CAIRN_WINDOW_SIZE / 8];
  return true;
}

CAIRN_INLINE bool cairn_read_code(struct cairn_walk_env* env, uint64_t address,
                                  uint64_t* bytes) {
  return !env->only_scratch &&
         bpf_probe_read_user(bytes, sizeof(*bytes), (const void*)address) == 0;
}

__noinline uint64_t start_of_mapping(uint32_t index) {
  const volatile struct cairn_mapping* mapping =
      bpf_map_lookup_elem(&mapping_pool, &index);
  return mapping ? mapping->start : 0;
}

// The last of a table's mappings that begins by `address`, or else its first.
__noinline uint32_t search_table(uint32_t first, uint32_t size,
                                 uint64_t address) {
#pragma nounroll
  for (int i = 0; i < CAIRN_TABLE_BITS && size > 1; ++i) {
    const uint32_t half = size / 2;
    // By arithmetic, since the verifier would follow each branch.
    uint64_t is_below = (address - start_of_mapping(first + half)) >> 63;
    barrier_var(is_below);
    first += half & (is_below - 1);
    size -= half;
  }
  return first;
}

// Sets scratch->last_mapping.
__noinline int find_mapping(scratch_handle handle, uint64_t address) {
  struct cairn_scratch* scratch = scratch_of(handle);
  const struct cairn_rule_cache* cache = taught_rules();
  if (!scratch || !cache) return 0;
  const struct cairn_sample_head* head = &scratch->sample.head;
  const uint64_t place = cairn_find_table(cache, head->pid);
  if (place == 0) return 0;
  const uint32_t index =
      search_table(cairn_table_first(place), cairn_table_size(place), address);
  const volatile struct cairn_mapping* shared =
      bpf_map_lookup_elem(&mapping_pool, &index);
  if (!shared) return 0;
  const struct cairn_mapping found = {shared->start, shared->size,
                                      shared->code_address, shared->rule_index,
                                      shared->seal};
  if (address - found.start >= found.size ||
      found.seal != cairn_seal_of(&found, process_hash(head))) {
    return 0;
  }
  scratch->last_mapping = found;
  return 1;
}

CAIRN_INLINE struct cairn_recent_rule* recent_rule_at(
    struct cairn_scratch* scratch, uint64_t address) {
  return &scratch->recent_rules[cairn_hash(address) >>
                                (64 - CAIRN_RECENT_RULE_BITS)];
}

// How many words below the CFA a register is saved, 0 if it is unchanged, and
// too many for a byte otherwise.
CAIRN_INLINE uint32_t depth_of(uint8_t saved, int32_t offset) {
  if (saved == CAIRN_SAVED_UNCHANGED) return 0;
  return saved == CAIRN_SAVED_AT_CFA && offset < 0 && (offset & 7) == 0
             ? -(uint32_t)offset / 8
             : UINT32_MAX;
}

CAIRN_INLINE void shorten_rule(const struct cairn_rule* rule,
                               struct cairn_recent_rule* recent) {
  const uint32_t to_return = depth_of(rule->return_saved, rule->return_offset);
  const uint32_t to_fp = depth_of(rule->fp_saved, rule->fp_offset);
  const uint32_t to_base = depth_of(rule->base_saved, rule->base_offset);
  recent->cfa_is_from_fp = rule->cfa_register == CAIRN_ARCH_FP;
  recent->return_depth = to_return;
  recent->fp_depth = to_fp;
  recent->base_depth = to_base;
  const bool is_plain =
      rule->kind == CAIRN_RULE_CFA && rule->cfa_loads == 0 &&
      (recent->cfa_is_from_fp || rule->cfa_register == CAIRN_ARCH_SP) &&
      (uint32_t)rule->cfa_offset <= UINT16_MAX && to_return != 0 &&
      (to_return | to_fp | to_base) <= UINT8_MAX;
  recent->cfa_offset = is_plain ? rule->cfa_offset : 0;
}

// Puts it among the recent rules. False if it has not been taught.
__noinline int look_up_rule(scratch_handle handle, uint64_t address) {
  struct cairn_scratch* scratch = scratch_of(handle);
  const struct cairn_rule_cache* cache = taught_rules();
  if (!scratch || !cache) return false;
  const struct cairn_mapping* mapping = &scratch->last_mapping;
  if (address - mapping->start >= mapping->size &&
      !find_mapping(handle, address)) {
    return false;
  }
  uint64_t index =
      mapping->rule_index
          ?: cairn_cached_rule_index(
                 cache, address - mapping->start + mapping->code_address);
  if (index == 0) return false;
  struct cairn_recent_rule* recent = recent_rule_at(scratch, address);
  recent->key = address ^ scratch->rule_owner;
  recent->index = index;
  barrier_var(index);
  shorten_rule(&cache->rules[index & (CAIRN_RULES - 1)], recent);
  return true;
}

CAIRN_INLINE const struct cairn_rule* cairn_find_rule(
    struct cairn_walk_env* env, uint64_t address) {
  struct cairn_scratch* scratch = env->scratch;
  const struct cairn_recent_rule* recent = recent_rule_at(scratch, address);
  if (recent->key != (address ^ scratch->rule_owner) &&
      !look_up_rule(handle_of(scratch), address)) {
    return NULL;
  }
  uint64_t index = recent->index;
  barrier_var(index);
  return &env->cache->rules[index & (CAIRN_RULES - 1)];
}

// For a walk of the task whose sample has been begun in `scratch`.
CAIRN_INLINE bool open_walk_env(struct cairn_walk_env* env,
                                struct cairn_scratch* scratch) {
  *env = (struct cairn_walk_env){scratch, taught_rules(), false};
  if (!env->cache) return false;
  scratch->window_size = 0;
  if (settings.use_unwind_rules) {
    struct cairn_sample_head* head = &scratch->sample.head;
    const volatile struct cairn_process_bucket* bucket =
        &env->cache->processes[head->pid % CAIRN_PROCESS_BUCKETS];
    head->rule_epoch = bucket->epoch;
    scratch->rule_owner = cairn_hash(process_hash(head) + head->rule_epoch);
    scratch->last_mapping.size = 0;
  }
  return true;
}

#endif  // CAIRN_BPF_WALK_ENV_H_
