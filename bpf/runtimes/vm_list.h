#ifndef CAIRN_BPF_RUNTIMES_VM_LIST_H_
#define CAIRN_BPF_RUNTIMES_VM_LIST_H_

// The virtual machines that BPF knows.

#include "bpf/runtimes/hotspot/frames.h"
#include "bpf/runtimes/v8/frames.h"
#include "cairn/runtime.h"

// Moves from a frame in the machine's code to its caller. Sets vm->pc, and
// vm->frame if vm->has_frame.
CAIRN_INLINE int cairn_step_vm(struct cairn_walk* walk,
                               struct cairn_vm_walk* vm) {
  vm->has_frame = false;
  vm->pc = walk->pc;
  return vm->vm.runtime == CAIRN_RUNTIME_HOTSPOT ? hotspot_step(walk, vm)
                                                 : v8_step(walk, vm);
}

#endif  // CAIRN_BPF_RUNTIMES_VM_LIST_H_
