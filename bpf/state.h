#ifndef CAIRN_BPF_STATE_H_
#define CAIRN_BPF_STATE_H_

// The settings and maps that all programs share. Userspace sizes the maps.

#include "bpf/kernel_types.h"
#include "cairn/scratch.h"
#include "cairn/settings.h"

// The stack and memory helpers are for GPL-compatible programs only.
char LICENSE[] SEC("license") = "Dual BSD/GPL";

const volatile struct cairn_settings settings;

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

// Only a pattern for the next. The true ones may be of any size.
struct inner_ring {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 1 << 16);
};

// By CPU, for those that do not write to `ring`.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
  __uint(max_entries, 1);
  __type(key, uint32_t);
  __array(values, struct inner_ring);
} other_rings SEC(".maps");

// The ring buffer that this CPU writes to. A program that can move to another
// CPU is loaded only with a single ring.
CAIRN_INLINE void* own_ring(void) {
  if (!settings.has_many_rings) return &ring;
  const uint32_t cpu = bpf_get_smp_processor_id();
  return bpf_map_lookup_elem(&other_rings, &cpu) ?: &ring;
}

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, uint32_t);
  __type(value, struct cairn_cpu_state);
} cpu_states SEC(".maps");

// Each program has one of these, since a timer can interrupt a probe. It is
// indexed by CPU rather than per-CPU, whose values cannot hold a deep stack.
// A mappable one is in vmalloc memory, which the kernel copies into sooner.
struct scratch_map {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(map_flags, BPF_F_MMAPABLE);
  __uint(max_entries, 1);
  __uint(key_size, sizeof(uint32_t));
  __uint(value_size, sizeof(struct cairn_scratch));
};

struct scratch_map sample_scratch SEC(".maps");

CAIRN_INLINE struct cairn_cpu_state* this_cpu_state(void) {
  const uint32_t zero = 0;
  return bpf_map_lookup_elem(&cpu_states, &zero);
}

CAIRN_INLINE void count(enum cairn_counter counter) {
  struct cairn_cpu_state* cpu = this_cpu_state();
  if (cpu) __sync_fetch_and_add(&cpu->counters[counter], 1);
}

#endif  // CAIRN_BPF_STATE_H_
