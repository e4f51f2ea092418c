#ifndef CAIRN_USERSPACE_UNWIND_WALK_THREAD_WALKER_H_
#define CAIRN_USERSPACE_UNWIND_WALK_THREAD_WALKER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "cairn/stop_reason.h"
#include "cairn/walk.h"
#include "userspace/process/process_tracker.h"
#include "userspace/runtimes/runtime_builds.h"
#include "userspace/runtimes/vm/vm_process.h"
#include "userspace/unwind/teach/rule_library.h"
#include "userspace/unwind/walk/all_registers.h"
#include "userspace/unwind/walk/live_memory.h"

namespace cairn {

// Walks one thread's stack in userspace, and learns the rules that it meets.
//
// Most frames take the same step as in BPF. It also takes those at which BPF
// can only pause: JIT code that has not been seen yet or keeps no frame
// pointer, Go's frameless stack switches, and unwind information that needs
// more than a rule can hold. One object serves one walk.
class ThreadWalker {
 public:
  struct Thread {
    Process& process;
    uint32_t tid;
    WordReader read_stack;
    // Is told of each frame's code.
    absl::FunctionRef<void(const CodePlace&)> on_code;
    VmProcess* vm = nullptr;  // If the process has a virtual machine.
    absl::Span<const LoadedRuntime> runtimes;
  };

  ThreadWalker(ProcessTracker& processes, RuleLibrary& rules, Thread thread)
      : processes_(processes),
        rules_(rules),
        thread_(thread),
        live_(processes.host().proc, thread.tid) {}

  // `frames` holds those below the one that `walk` is at, leaf first.
  // That one and its callers are added, up to `max_depth` in all.
  cairn_stop_reason Walk(const cairn_walk& walk, size_t max_depth,
                         std::vector<NativeFrame>& frames);

  // The low halves, for the frames that Walk added or found anew.
  const std::vector<uint32_t>& stack_pointers() const {
    return stack_pointers_;
  }

  // Those of the same frames that a virtual machine was running.
  const std::vector<cairn_vm_frame>& vm_frames() const { return vm_frames_; }

  cairn_rule RuleOf(NativeFrame frame);

 private:
  // What a step leads to. `stop` is CAIRN_STOP_UNKNOWN if the walk goes on.
  struct Outcome {
    cairn_walk walk;
    NativeFrame frame{0};  // The one that it left.
    cairn_stop_reason stop = CAIRN_STOP_UNKNOWN;

    bool LeadsWhere(const Outcome& other) const;
  };

  // With `registers`, it follows them all, which takes longer.
  cairn_stop_reason Run(cairn_walk walk, std::optional<AllRegisters> registers,
                        size_t max_depth, std::vector<NativeFrame>& frames);
  Outcome Step(const cairn_walk& walk, const CodePlace& place);
  bool IsInVm(const CodePlace& place);
  Outcome StepInVm(const cairn_walk& walk, size_t native_frame);
  Outcome StepByRule(const cairn_walk& walk, const cairn_rule& rule);
  Outcome StepWithoutTables(const cairn_walk& walk, const CodePlace& place);
  std::optional<Outcome> StepOverKnownJit(const cairn_walk& walk,
                                          const CodePlace& place);
  Outcome StepOverFramelessSwitch(const cairn_walk& walk);
  void FollowAllRegisters(const cairn_walk& walk, const CodePlace& place,
                          AllRegisters& registers, Outcome& outcome);

  std::optional<CodePlace> Locate(NativeFrame frame);
  bool OwnsFrameRecord(const cairn_walk& walk);
  bool FollowsIndirectCall(uint64_t address);
  bool ReadCode(uint64_t address, uint64_t* bytes);
  std::optional<uint64_t> TargetOfCallBefore(uint64_t address);

  ProcessTracker& processes_;
  RuleLibrary& rules_;
  Thread thread_;
  LiveMemory live_;
  std::vector<uint32_t> stack_pointers_;
  std::vector<cairn_vm_frame> vm_frames_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_WALK_THREAD_WALKER_H_
