#ifndef CAIRN_ARCH_ARM64_FUNCTION_ENTRY_H_
#define CAIRN_ARCH_ARM64_FUNCTION_ENTRY_H_

// The current thread at a function's first instruction. Compiled for BPF only.

#include "bpf/walk_env.h"
#include "cairn/call_payload.h"

CAIRN_INLINE bool cairn_arch_return_from_entry(struct cairn_walk_env* env,
                                               struct cairn_walk* walk) {
  (void)env;
  const int link_register = 30;
  walk->pc = walk->registers[link_register];
  return true;
}

struct cairn_arch_arguments {
  uint64_t first, second, third, fourth, fifth;
};

// These take a probe's context, which allows only loads at fixed offsets.
CAIRN_INLINE struct cairn_arch_arguments cairn_arch_first_arguments(
    const volatile struct cairn_arch_registers* at_entry) {
  return (struct cairn_arch_arguments){at_entry->x[0], at_entry->x[1],
                                       at_entry->x[2], at_entry->x[3],
                                       at_entry->x[4]};
}

CAIRN_INLINE uint64_t
cairn_arch_result(const volatile struct cairn_arch_registers* at_return) {
  return at_return->x[0];
}

// At a function's first instruction, or at its last.
CAIRN_INLINE uint64_t
cairn_arch_return_address(const volatile struct cairn_arch_registers* at) {
  return at->x[30];
}

#define ARM64_TIF_SVE (1UL << 23)
#define ARM64_SVCR_STREAMING 1

enum fp_type { FP_STATE_SVE = 2 };

#pragma clang attribute push(__attribute__((preserve_access_index)), \
                             apply_to = record)

struct user_fpsimd_state {
  unsigned __int128 vregs[32];
};

struct thread_info___floats {
  unsigned long flags;
};

struct thread_struct___floats {
  struct {
    struct user_fpsimd_state fpsimd_state;
  } uw;
  enum fp_type fp_type;  // Since Linux 6.2.
  void* sve_state;
  unsigned int vl[2];  // Vector lengths: SVE's, then streaming mode's.
  uint64_t svcr;
};

struct task_struct___floats {
  struct thread_info___floats thread_info;
  struct thread_struct___floats thread;
};

#pragma clang attribute pop

// The first vector registers, as the last context switch saved them. Those of
// a thread that has used SVE are the low ends of longer ones, kept elsewhere.
CAIRN_INLINE bool cairn_arch_read_saved_floats(
    uint8_t to[CAIRN_CALL_FLOAT_REGISTERS][CAIRN_CALL_FLOAT_BYTES]) {
  const struct task_struct___floats* task = (void*)bpf_get_current_task();
  const bool is_streaming =
      BPF_CORE_READ(task, thread.svcr) & ARM64_SVCR_STREAMING;
  const bool is_sve =
      bpf_core_field_exists(task->thread.fp_type)
          ? BPF_CORE_READ(task, thread.fp_type) == FP_STATE_SVE
          : BPF_CORE_READ(task, thread_info.flags) & ARM64_TIF_SVE;
  const uint8_t* from = (const void*)&task->thread.uw.fpsimd_state.vregs;
  uint64_t stride = CAIRN_CALL_FLOAT_BYTES;
  if (is_sve || is_streaming) {
    from = BPF_CORE_READ(task, thread.sve_state);
    stride = is_streaming ? BPF_CORE_READ(task, thread.vl[1])
                          : BPF_CORE_READ(task, thread.vl[0]);
  }
  for (int i = 0; i < CAIRN_CALL_FLOAT_REGISTERS; ++i, from += stride) {
    if (bpf_probe_read_kernel(to[i], CAIRN_CALL_FLOAT_BYTES, from) != 0) {
      return false;
    }
  }
  return true;
}

#endif  // CAIRN_ARCH_ARM64_FUNCTION_ENTRY_H_
