#ifndef CAIRN_BPF_RUNTIMES_ROUTINE_H_
#define CAIRN_BPF_RUNTIMES_ROUTINE_H_

// How code in this folder is written so that it passes BPF's verifier. A loop
// is either unrolled or a CAIRN_LOOP, since Linux 6.1 refuses some others for
// the order of their code.

#include <stdbool.h>

#include "cairn/rule_tables.h"

#ifdef __bpf__
// A global function, which the verifier checks once rather than at each call.
// It takes each pointer for one that may be null. Where the CPU's returns are
// guarded a call is costly, so what runs for every frame is inline.
#define CAIRN_ROUTINE __attribute__((noinline))
#define CAIRN_LOOP(count, turn, context) bpf_loop(count, turn, context, 0)
#else
#define CAIRN_ROUTINE static inline
#define CAIRN_LOOP(count, turn, context) \
  for (uint32_t i = 0; i < (count) && (turn)(i, context) == 0; ++i) continue
#endif

// Keeps the compiler from moving a check away from where the verifier needs it.
#define CAIRN_OPAQUE(variable) __asm__ volatile("" : "+r"(variable))

// A read that faults costs as much as ten that do not.
CAIRN_INLINE bool cairn_may_be_pointer(uint64_t word) {
  return word % 8 == 0 && word >= 0x10000 && word >> 52 == 0;
}

// `hash` must be one, or a constant. Two addresses that went in at once could
// cancel out.
CAIRN_INLINE uint64_t cairn_mix(uint64_t hash, uint64_t word) {
  hash = cairn_hash(hash ^ word);
  return hash ^ hash >> 32;
}

CAIRN_INLINE uint64_t cairn_mix_two(uint64_t hash, uint64_t first,
                                    uint64_t second) {
  return cairn_mix(cairn_mix(hash, first), second);
}

#endif  // CAIRN_BPF_RUNTIMES_ROUTINE_H_
