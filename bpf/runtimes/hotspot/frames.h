#ifndef CAIRN_BPF_RUNTIMES_HOTSPOT_FRAMES_H_
#define CAIRN_BPF_RUNTIMES_HOTSPOT_FRAMES_H_

// Steps through HotSpot's frames. The interpreter and the stubs keep a frame
// pointer. Compiled code does not, but each blob gives the size of its frame.

#include "bpf/runtimes/hotspot/code_heap.h"
#include "bpf/runtimes/hotspot/method.h"
#include "hotspot_edges.h"

// Below an interpreted frame's frame pointer.
#define HOTSPOT_CALLERS_SP 8
#define HOTSPOT_METHOD 24

CAIRN_ROUTINE int hotspot_step_interpreted(struct cairn_walk* walk,
                                           struct cairn_vm_walk* vm) {
  if (!walk || !vm) return CAIRN_STOP_BAD_FRAME;
  const uint64_t fp = walk->fp;
  uint64_t running = 0;
  if (walk->interrupted) {
    const int stop = hotspot_step_from_interpreter_edge(walk, vm);
    if (stop != CAIRN_VM_ORDINARY) return stop;
    running = cairn_vm_register(walk, HOTSPOT_BYTECODE_REGISTER);
  }
  if (fp < walk->sp || fp % 8 != 0) return CAIRN_STOP_BAD_FRAME;
  if (fp - walk->sp >= HOTSPOT_SAVED_BYTECODE) {
    const uint64_t saved = cairn_vm_stack(vm, fp - HOTSPOT_SAVED_BYTECODE);
    const uint64_t method = cairn_vm_stack(vm, fp - HOTSPOT_METHOD);
    const struct cairn_vm_recent* recent = cairn_vm_recent_function(vm, method);
    if (recent->address != method && !hotspot_read_method(vm, method)) {
      return CAIRN_STOP_AMBIGUOUS_FRAME;
    }
    const uint64_t bytecode = recent->values[HOTSPOT_BYTECODE];
    if (running - bytecode >= CAIRN_NO_POSITION) running = saved;
    cairn_vm_give_frame(vm, method, recent->values[HOTSPOT_CHECK],
                        running - bytecode);
  }
  // The interpreter extends its caller's frame, for its arguments and locals.
  // A call through a method handle drops an argument, and so may shorten it.
  uint64_t sp = cairn_vm_stack(vm, fp - HOTSPOT_CALLERS_SP);
  const uint64_t callers_fp = cairn_vm_stack(vm, fp);
  if (sp + HOTSPOT_MOST_TAKEN_OVER < fp) return CAIRN_STOP_AMBIGUOUS_FRAME;
  if (sp < fp + 16) sp = fp + 16;
  return cairn_vm_return_to(walk, cairn_vm_stack(vm, fp + 8), sp, callers_fp);
}

CAIRN_INLINE int hotspot_step_in_blob(struct cairn_walk* walk,
                                      struct cairn_vm_walk* vm,
                                      bool callee_was_stub) {
  const struct cairn_code_blob* blob = &vm->blob;
  if (blob->frame_size <= 0 ||
      (walk->interrupted && blob->frame_complete < 0)) {
    return hotspot_step_without_size(walk, vm);
  }
  // A thread that stops at a safepoint as it returns has a stub on top of that.
  if (walk->interrupted || callee_was_stub) {
    const int stop = hotspot_step_from_method_edge(walk, vm);
    if (stop != CAIRN_VM_ORDINARY) {
      vm->frame.position = CAIRN_NO_POSITION;  // It is in no inlined method.
      return stop;
    }
  }
  const uint64_t sp = hotspot_own_sp(walk, vm);
  if (blob->is_method && !walk->interrupted &&
      (walk->pc == blob->deopt_handlers[0] ||
       walk->pc == blob->deopt_handlers[1])) {
    const uint64_t original = cairn_vm_stack(vm, sp + blob->original_pc);
    if (cairn_range_has(&blob->code, original)) vm->pc = original;
  }
  return cairn_vm_follow_record(walk, vm, sp + blob->frame_size - 16);
}

CAIRN_ROUTINE int hotspot_step(struct cairn_walk* walk,
                               struct cairn_vm_walk* vm) {
  if (!walk || !vm) return CAIRN_STOP_BAD_FRAME;
  const struct cairn_hotspot* jvm = &vm->vm.hotspot;
  const bool callee_was_stub = vm->left_stub;
  vm->left_stub = false;
  // That is the one way from native code into Java.
  if (walk->pc == jvm->call_stub_return) {
    return cairn_vm_follow_record(walk, vm, walk->fp);
  }
  int stop = CAIRN_STOP_AMBIGUOUS_FRAME;
  if (cairn_range_has(&jvm->interpreter, walk->pc)) {
    cairn_vm_give_frame(vm, 0, 0, 0);  // Until a method is found.
    stop = hotspot_step_interpreted(walk, vm);
  } else if (hotspot_find_blob(vm, walk->pc)) {
    cairn_vm_give_frame(vm, vm->blob.block, vm->blob.check, 0);
    vm->left_stub = !vm->blob.is_method;
    stop = hotspot_step_in_blob(walk, vm, callee_was_stub);
  }
  // A stub may be called from anywhere, but a method only by HotSpot's code.
  const bool is_lost = stop == CAIRN_VM_STEPPED && !vm->left_stub &&
                       !hotspot_is_code(walk, vm, walk->pc);
  return is_lost ? (int)CAIRN_STOP_AMBIGUOUS_FRAME : stop;
}

#endif  // CAIRN_BPF_RUNTIMES_HOTSPOT_FRAMES_H_
