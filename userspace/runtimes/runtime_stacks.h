#ifndef CAIRN_USERSPACE_RUNTIMES_RUNTIME_STACKS_H_
#define CAIRN_USERSPACE_RUNTIMES_RUNTIME_STACKS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/events/sample_event.h"
#include "userspace/profile/profile_info.h"
#include "userspace/runtimes/defined_functions.h"
#include "userspace/runtimes/interleave.h"
#include "userspace/runtimes/runtime_builds.h"
#include "userspace/runtimes/vm/vm_process.h"

namespace cairn {

// Gives a language runtime's frames their names, lines and places among the
// native frames.
//
// BPF finds and walks a runtime by itself, and sends each function's definition
// ahead of its first sample. This class keeps those for each process. It also
// answers BPF: a process whose binaries hold no runtime, or one of an unknown
// version, is not searched again, and one that no search can find is taught. A
// virtual machine's frames go to the process's VmProcess instead. Not
// thread-safe.
class RuntimeStacks {
 public:
  struct Result {
    absl::Span<const RuntimeFrame> frames;
    // What the sample counts as; nothing if no runtime was running.
    std::optional<Counter> outcome;
  };

  RuntimeStacks(ProcessTracker& processes, BinaryStore& binaries,
                cairn_runtime_tables& tables, WarningSink warn,
                uint32_t max_depth, bool walks_interpreters)
      : host_(processes.host()),
        tables_(tables),
        builds_(processes, binaries, std::move(warn), walks_interpreters),
        max_depth_(max_depth) {}

  // Teaches BPF ahead of a process's first sample, if its program needs that.
  void Expect(Process& process);
  void Define(const Definition& definition);

  // For every sample that has a process. The frames hold until the next call.
  Result Resolve(Process& process, const SampledTask& task,
                 const RuntimeStack& stack, NativeStack native);

  // Walks a thread that is off the CPU, in its own memory. The result points
  // into `frames`.
  RuntimeStack WalkSleeper(Process& process, const SampleEvent& event,
                           std::vector<cairn_runtime_frame>& frames);

  // Null for most processes. It holds until the next call of any method.
  VmProcess* VmOf(Process& process, const SampledTask& task) {
    return Examined(process, task).vm.get();
  }
  // The same holds of these.
  absl::Span<const LoadedRuntime> CodeOf(Process& process,
                                         const SampledTask& task) {
    return Examined(process, task).loaded.mappings;
  }
  // For ProcessTracker::Hooks. The process's machine, if that has changed.
  const VmProcess* Revise(const Process& process);

  void Forget(uint32_t pid) { by_pid_.erase(pid); }
  // Call it about once a second.
  void Sweep();

 private:
  struct KnownProcess {
    uint64_t address_space = 0;
    DefinedFunctions functions;
    uint64_t version = 0;  // Of the mappings that `loaded` is from.
    LoadedRuntimes loaded;
    size_t samples_until_next_look = 0;
    bool has_had_frames = false;
    Interleaver interleaver;
    std::unique_ptr<VmProcess> vm;

    bool NeedsSearching() const;
    bool Accepts(const cairn_runtime_stack& head) const;
    bool WasInterpreting(NativeStack native) const;
  };

  KnownProcess& Known(uint32_t pid, uint64_t address_space);
  // With its runtimes brought up to date, unless that would cost too much.
  KnownProcess& Examined(Process& process, const SampledTask& task);
  void AttachToVm(KnownProcess& known, const SampledTask& task);
  void SetNativeMark(uint32_t pid, uint64_t mark);
  Result Name(KnownProcess& known, const RuntimeStack& stack,
              absl::Span<const uint32_t> places);

  Host host_;
  cairn_runtime_tables& tables_;
  RuntimeBuilds builds_;
  uint32_t max_depth_;
  absl::flat_hash_map<uint32_t, KnownProcess> by_pid_;
  std::vector<RuntimeFrame> frames_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RUNTIMES_RUNTIME_STACKS_H_
