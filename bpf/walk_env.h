#ifndef CAIRN_BPF_WALK_ENV_H_
#define CAIRN_BPF_WALK_ENV_H_

// The walker's primitives over the current task's memory and the taught rules.

#include "bpf/dialect.h"
#include "bpf/state.h"
#include "bpf/unwind/primitives.h"
#include "cairn/rule_tables.h"

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(max_entries, 1);
  __uint(key_size, sizeof(uint32_t));
  __uint(value_size, sizeof(struct cairn_rule_cache));
} rule_cache SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, CAIRN_PROCESS_TABLES);
  __type(key, uint32_t);
  __type(value, struct cairn_process_table);
} process_tables SEC(".maps");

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

// Sets scratch->last_mapping.
__noinline int find_mapping(scratch_handle handle, uint64_t address) {
  struct cairn_scratch* scratch = scratch_of(handle);
  if (!scratch) return 0;
  const struct cairn_sample_head* head = &scratch->sample.head;
  const uint32_t pid = head->pid;  // Linux 6.1 takes no key from an argument.
  const volatile struct cairn_process_table* table =
      bpf_map_lookup_elem(&process_tables, &pid);
  if (!table) return 0;
  const uint32_t generation = table->generation;
  const volatile struct cairn_mapping* mapping = table->mappings;
  for (uint32_t i = 0; address - mapping->start >= mapping->size; ++mapping) {
    ++i;
    if (i >= CAIRN_TABLE_MAPPINGS || i >= table->size) return 0;
  }
  scratch->last_mapping = *mapping;
  // The map may reuse a table's memory at any moment.
  return table->address_space == head->address_space &&
         table->generation == generation;
}

__noinline uint32_t look_up_rule_index(scratch_handle handle,
                                       uint64_t address) {
  struct cairn_scratch* scratch = scratch_of(handle);
  const struct cairn_rule_cache* cache = taught_rules();
  if (!scratch || !cache) return 0;
  const struct cairn_mapping* mapping = &scratch->last_mapping;
  if (address - mapping->start >= mapping->size &&
      !find_mapping(handle, address)) {
    return 0;
  }
  if (mapping->rule_index != 0) return mapping->rule_index;
  return cairn_cached_rule_index(
      cache, address - mapping->start + mapping->code_address);
}

CAIRN_INLINE const struct cairn_rule* cairn_find_rule(
    struct cairn_walk_env* env, uint64_t address) {
  struct cairn_scratch* scratch = env->scratch;
  struct cairn_recent_rule* recent =
      &scratch
           ->recent_rules[cairn_hash(address) >> (64 - CAIRN_RECENT_RULE_BITS)];
  uint64_t index = recent->owner_and_index ^ scratch->rule_owner;
  if (recent->address != address || index >= CAIRN_RULES) {
    index =
        env->only_scratch ? 0 : look_up_rule_index(handle_of(scratch), address);
    if (index == 0) return NULL;
    *recent = (struct cairn_recent_rule){address, scratch->rule_owner | index};
  }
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
    head->rule_epoch = *(const volatile uint32_t*)&env->cache->epoch;
    const uint64_t process = cairn_hash(head->address_space) + head->pid;
    scratch->rule_owner = cairn_hash(cairn_hash(process) + head->rule_epoch) &
                          ~(CAIRN_RULES - 1ULL);
    scratch->last_mapping.size = 0;
  }
  return true;
}

#endif  // CAIRN_BPF_WALK_ENV_H_
