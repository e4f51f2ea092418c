#ifndef CAIRN_ARCH_X86_64_FUNCTION_ENTRY_H_
#define CAIRN_ARCH_X86_64_FUNCTION_ENTRY_H_

// The current thread at a function's first instruction. Compiled for BPF only.

#include "bpf/walk_env.h"
#include "cairn/call_payload.h"

CAIRN_INLINE bool cairn_arch_return_from_entry(struct cairn_walk_env* env,
                                               struct cairn_walk* walk) {
  walk->sp += 8;
  return (walk->sp & 7) == 0 && cairn_read_word(env, walk->sp - 8, &walk->pc);
}

struct cairn_arch_arguments {
  uint64_t first, second, third, fourth, fifth;
};

// These take a probe's context, which allows only loads at fixed offsets.
CAIRN_INLINE struct cairn_arch_arguments cairn_arch_first_arguments(
    const volatile struct cairn_arch_registers* at_entry) {
  return (struct cairn_arch_arguments){at_entry->di, at_entry->si, at_entry->dx,
                                       at_entry->cx, at_entry->r8};
}

CAIRN_INLINE uint64_t
cairn_arch_result(const volatile struct cairn_arch_registers* at_return) {
  return at_return->ax;
}

// At a function's first instruction, or at its last.
CAIRN_INLINE uint64_t
cairn_arch_return_address(const volatile struct cairn_arch_registers* at) {
  uint64_t address = 0;
  bpf_probe_read_user(&address, sizeof(address), (const void*)at->sp);
  return address;
}

#pragma clang attribute push(__attribute__((preserve_access_index)), \
                             apply_to = record)

union fpregs_state {
  uint8_t unused;
};

struct fpstate {
  unsigned int size;
  union fpregs_state regs;
};

struct fpu {
  struct fpstate* fpstate;
};

struct thread_struct___with_fpu {
  struct fpu fpu;
};

struct task_struct___with_fpu {
  struct thread_struct___with_fpu thread;
};

#pragma clang attribute pop

// In the area that FXSAVE writes. XSAVE adds a header after it.
#define X86_SAVED_XMM0 160
#define X86_FXSAVE_SIZE 512
#define X86_XSAVE_HAS_SSE 2

// The first vector registers, as the last context switch saved them.
CAIRN_INLINE bool cairn_arch_read_saved_floats(
    uint8_t to[CAIRN_CALL_FLOAT_REGISTERS][CAIRN_CALL_FLOAT_BYTES]) {
  const struct task_struct___with_fpu* task = (void*)bpf_get_current_task();
  // Since Linux 6.16 it follows the task instead of being part of it.
  const struct fpu* fpu =
      bpf_core_field_exists(task->thread.fpu)
          ? &task->thread.fpu
          : (const void*)task + bpf_core_type_size(struct task_struct);
  const struct fpstate* state = BPF_CORE_READ(fpu, fpstate);
  const uint8_t* area = (const void*)&state->regs;
  uint64_t saved = X86_XSAVE_HAS_SSE;
  if (BPF_CORE_READ(state, size) > X86_FXSAVE_SIZE &&
      bpf_probe_read_kernel(&saved, sizeof(saved), area + X86_FXSAVE_SIZE)) {
    return false;
  }
  const uint32_t size = CAIRN_CALL_FLOAT_REGISTERS * CAIRN_CALL_FLOAT_BYTES;
  if (saved & X86_XSAVE_HAS_SSE) {
    return bpf_probe_read_kernel(to, size, area + X86_SAVED_XMM0) == 0;
  }
  // XSAVE writes nothing for registers that are all zero.
  __builtin_memset(to, 0, size);
  return true;
}

#endif  // CAIRN_ARCH_X86_64_FUNCTION_ENTRY_H_
