#ifndef CAIRN_BPF_RUNTIMES_V8_FRAMES_H_
#define CAIRN_BPF_RUNTIMES_V8_FRAMES_H_

// Steps through V8's frames. All of them keep a frame pointer, and just below
// it either a number for their type, or a context and then their function.

#include "bpf/runtimes/v8/function.h"
#include "v8_edges.h"

// Below the frame pointer. The last two are in interpreted frames only.
#define V8_CONTEXT 8
#define V8_FUNCTION 16
#define V8_BYTECODE_ARRAY 32
#define V8_BYTECODE_OFFSET 40

// The types of frame that native code calls, for a function and a constructor.
CAIRN_INLINE bool v8_is_entry(uint64_t type) { return type == 2 || type == 4; }

// For a frame in the builtins, where the interpreter is too.
CAIRN_INLINE uint64_t v8_bytecode_offset(const struct cairn_walk* walk,
                                         struct cairn_vm_walk* vm,
                                         uint64_t bytecode) {
  const uint64_t fp = walk->fp;
  if (fp - walk->sp < V8_BYTECODE_OFFSET ||
      cairn_vm_stack(vm, fp - V8_BYTECODE_ARRAY) != bytecode) {
    return CAIRN_NO_POSITION;
  }
  // The frame gets its copy only before a call.
  const bool is_running =
      fp == cairn_vm_register(walk, CAIRN_ARCH_FP) &&
      bytecode == cairn_vm_register(walk, V8_BYTECODE_ARRAY_REGISTER);
  const uint64_t offset =
      is_running ? cairn_vm_register(walk, V8_BYTECODE_OFFSET_REGISTER)
                 : cairn_vm_stack(vm, fp - V8_BYTECODE_OFFSET) >> 32;
  return offset + 1 - vm->vm.v8.bytecode_start;
}

CAIRN_ROUTINE int v8_step_from_leaf(struct cairn_walk* walk,
                                    struct cairn_vm_walk* vm, int is_builtin) {
  if (!walk || !vm) return CAIRN_STOP_BAD_FRAME;
  const uint64_t pc = walk->pc;
  uint64_t guess = 0;
  cairn_vm_read_code(vm, pc);
  int stop = is_builtin ? v8_step_from_builtin_edge(walk, vm)
                        : v8_step_from_function_edge(walk, vm, &guess);
  if (stop == CAIRN_VM_ORDINARY && walk->fp - walk->sp < V8_FUNCTION) {
    guess = cairn_vm_register(walk, V8_FUNCTION_REGISTER);
    stop = cairn_vm_follow_record(walk, vm, walk->fp);
  }
  if (!is_builtin && v8_read_function(vm, guess)) {
    const struct cairn_vm_recent* function =
        cairn_vm_recent_function(vm, guess);
    cairn_vm_give_frame(vm, function->values[V8_SHARED_INFO] | V8_IS_GUESS,
                        function->values[V8_CHECK], v8_check_code(vm, pc));
  }
  return stop;
}

CAIRN_ROUTINE int v8_step(struct cairn_walk* walk, struct cairn_vm_walk* vm) {
  if (!walk || !vm) return CAIRN_STOP_BAD_FRAME;
  const bool is_builtin =
      (cairn_vm_range_at(vm, walk->pc) & vm->vm.v8.builtin_ranges) != 0;
  if (walk->interrupted) {
    const int stop = v8_step_from_leaf(walk, vm, is_builtin);
    if (stop != CAIRN_VM_ORDINARY) return stop;
  }
  const uint64_t fp = walk->fp;
  if (fp < walk->sp || fp % 8 != 0) return CAIRN_STOP_BAD_FRAME;
  if (fp - walk->sp >= V8_FUNCTION) {
    const uint64_t own = cairn_vm_stack(vm, fp - V8_FUNCTION);
    if (v8_is_object(cairn_vm_stack(vm, fp - V8_CONTEXT)) &&
        v8_read_function(vm, own)) {
      const struct cairn_vm_recent* function =
          cairn_vm_recent_function(vm, own);
      cairn_vm_give_frame(
          vm, function->values[V8_SHARED_INFO], function->values[V8_CHECK],
          is_builtin
              ? v8_bytecode_offset(walk, vm, function->values[V8_BYTECODE])
              : v8_check_code(vm, walk->pc));
    }
  }
  const bool is_entry = V8_SAVED_AT_ENTRY != 0 && is_builtin && fp > walk->sp &&
                        v8_is_entry(cairn_vm_stack(vm, fp - V8_CONTEXT));
  const int stop = cairn_vm_follow_record(walk, vm, fp);
  if (is_entry) walk->sp += V8_SAVED_AT_ENTRY;
  return stop;
}

#endif  // CAIRN_BPF_RUNTIMES_V8_FRAMES_H_
