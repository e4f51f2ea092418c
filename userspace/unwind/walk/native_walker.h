#ifndef CAIRN_USERSPACE_UNWIND_WALK_NATIVE_WALKER_H_
#define CAIRN_USERSPACE_UNWIND_WALK_NATIVE_WALKER_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "cairn/rule.h"
#include "cairn/stop_reason.h"
#include "cairn/walk.h"
#include "userspace/events/frames.h"

// The walker's primitives; see bpf/unwind/primitives.h.
struct cairn_walk_env {
  absl::FunctionRef<bool(uint64_t address, uint64_t* word)> read_word;
  absl::FunctionRef<bool(uint64_t address, uint64_t* bytes)> read_code;
  absl::FunctionRef<const cairn_rule*(uint64_t address)> find_rule;
};

namespace cairn {

// Runs the walker that BPF runs. Appends to `frames`, starting with
// the frame that `walk` is at, up to `max_depth` in all. It can also give the
// low half of each one's stack pointer.
cairn_stop_reason WalkStack(cairn_walk walk, cairn_walk_env env, bool use_rules,
                            size_t max_depth, std::vector<NativeFrame>& frames,
                            std::vector<uint32_t>* stack_pointers = nullptr);

// One step of it, by rules. CAIRN_STOP_UNKNOWN if the walk goes on.
cairn_stop_reason StepFrame(cairn_walk& walk, cairn_walk_env env,
                            NativeFrame& frame);
// Call it before each StepFrame.
void UndoReturnProbe(cairn_walk& walk);

// Where a signal frame keeps a register.
uint64_t SignalSlot(uint64_t signal_context, uint64_t number);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_WALK_NATIVE_WALKER_H_
