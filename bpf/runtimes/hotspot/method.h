#ifndef CAIRN_BPF_RUNTIMES_HOTSPOT_METHOD_H_
#define CAIRN_BPF_RUNTIMES_HOTSPOT_METHOD_H_

// What tells an interpreted method from any other. After a class is unloaded,
// the next one often gets the very same addresses. But each Symbol has a random
// number, so the check goes by those of the class's name and the method's.

#include "bpf/runtimes/vm_walk.h"

// Of cairn_vm_recent.values.
enum hotspot_method_value { HOTSPOT_CHECK, HOTSPOT_BYTECODE };

CAIRN_INLINE uint64_t hotspot_hash_symbol(struct cairn_vm_walk* vm,
                                          uint64_t symbol) {
  return cairn_mix(
      symbol, cairn_vm_peek(vm, symbol) & vm->vm.hotspot.symbol_identity_mask);
}

// Puts `method` among the recent functions. False if it is none.
CAIRN_ROUTINE int hotspot_read_method(struct cairn_vm_walk* vm,
                                      uint64_t method) {
  if (!vm || !cairn_may_be_pointer(method)) return false;
  const struct cairn_hotspot* jvm = &vm->vm.hotspot;
  const uint64_t constant = cairn_vm_peek(vm, method + jvm->const_method);
  if (!cairn_may_be_pointer(constant) ||
      !cairn_vm_read_object(vm, jvm->const_method_size, constant)) {
    return false;
  }
  const uint64_t pool = cairn_vm_field(vm, jvm->pool);
  const uint64_t index = (uint16_t)cairn_vm_field(vm, jvm->name_index);
  if (!cairn_may_be_pointer(pool)) return false;
  struct cairn_vm_recent* owner = &vm->recent_owner;
  if (owner->address != pool) {
    const uint64_t holder = cairn_vm_peek(vm, pool + jvm->pool_holder);
    owner->address = pool;
    owner->values[0] =
        hotspot_hash_symbol(vm, cairn_vm_peek(vm, holder + jvm->class_name));
  }
  const uint64_t name = cairn_vm_peek(vm, pool + jvm->pool_size + 8 * index);
  struct cairn_vm_recent* recent = cairn_vm_recent_function(vm, method);
  recent->address = method;
  recent->values[HOTSPOT_BYTECODE] = constant + jvm->const_method_size;
  recent->values[HOTSPOT_CHECK] = cairn_vm_check(cairn_mix(
      cairn_mix(owner->values[0], constant), hotspot_hash_symbol(vm, name)));
  return true;
}

#endif  // CAIRN_BPF_RUNTIMES_HOTSPOT_METHOD_H_
