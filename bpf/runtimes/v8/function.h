#ifndef CAIRN_BPF_RUNTIMES_V8_FUNCTION_H_
#define CAIRN_BPF_RUNTIMES_V8_FUNCTION_H_

// What tells a JavaScript function, and its compiled code, from any other. The
// collector moves objects and reuses their room, so no address does. A function
// is the one with its number in the script with its number.

#include "bpf/runtimes/vm_walk.h"

// Of cairn_vm_recent.values.
enum v8_function_value { V8_CHECK, V8_SHARED_INFO, V8_BYTECODE };

// Set in cairn_vm_frame.object if the frame was only half there, so that the
// function is certain only if the frame's code turns out to be that function's.
#define V8_IS_GUESS 1

// A pointer to an object has 1 added.
CAIRN_INLINE bool v8_is_object(uint64_t word) {
  return cairn_may_be_pointer(word - 1);
}

// Leaves the SharedFunctionInfo's bytecode in vm->object[0]. 0 on failure.
CAIRN_ROUTINE uint32_t v8_check_function(struct cairn_vm_walk* vm,
                                         uint64_t shared_info) {
  if (!vm) return 0;
  const struct cairn_v8* v8 = &vm->vm.v8;
  if (!cairn_vm_read_object(vm, v8->literal_id + 4ULL, shared_info)) return 0;
  const uint64_t script = cairn_vm_field(vm, v8->script);
  const uint64_t bytecode = cairn_vm_field(vm, v8->bytecode);
  const uint32_t literal_id = cairn_vm_field(vm, v8->literal_id);
  if (!v8_is_object(script)) return 0;
  struct cairn_vm_recent* owner = &vm->recent_owner;
  if (owner->address != script) {
    owner->address = script;
    owner->values[0] = cairn_vm_peek(vm, script - 1 + v8->script_id);
  }
  vm->object[0] = bytecode;
  return cairn_vm_check(cairn_mix(owner->values[0], literal_id));
}

// Puts a JSFunction among the recent functions. False if it is none.
CAIRN_INLINE bool v8_read_function(struct cairn_vm_walk* vm,
                                   uint64_t function) {
  struct cairn_vm_recent* recent = cairn_vm_recent_function(vm, function);
  if (recent->address == function) return true;
  if (!v8_is_object(function)) return false;
  const uint64_t shared_info =
      cairn_vm_peek(vm, function - 1 + vm->vm.v8.shared_info);
  if (!v8_is_object(shared_info)) return false;
  recent->address = function;
  recent->values[V8_SHARED_INFO] = shared_info - 1;
  recent->values[V8_CHECK] = v8_check_function(vm, shared_info - 1);
  recent->values[V8_BYTECODE] = vm->object[0];
  return true;
}

// One function may be compiled again at the same place, with other calls
// inlined. A hash of the instructions about `pc` tells the two apart.
CAIRN_INLINE uint16_t v8_check_code(struct cairn_vm_walk* vm, uint64_t pc) {
  struct cairn_vm_recent* recent = &vm->recent_code[cairn_vm_recent_index(pc)];
  if (recent->address != pc) {
    cairn_vm_copy(vm, vm->object, 3 * sizeof(uint64_t), pc - 16);
    recent->address = pc;
    recent->values[0] = cairn_mix(
        cairn_mix(cairn_mix(0, vm->object[0]), vm->object[1]), vm->object[2]);
  }
  return recent->values[0];
}

#endif  // CAIRN_BPF_RUNTIMES_V8_FUNCTION_H_
