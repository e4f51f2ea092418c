#ifndef CAIRN_USERSPACE_RUNTIMES_VM_VM_PROCESS_H_
#define CAIRN_USERSPACE_RUNTIMES_VM_VM_PROCESS_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "cairn/stop_reason.h"
#include "cairn/vm.h"
#include "userspace/events/sample_event.h"
#include "userspace/profile/profile_info.h"
#include "userspace/runtimes/interleave.h"
#include "userspace/runtimes/runtime_builds.h"
#include "userspace/runtimes/vm/virtual_machine.h"

namespace cairn {

// A process that runs a virtual machine, such as a JVM.
//
// The machine's frames lie on the native stack, in code that has no unwind
// rules. The first walk to meet that code pauses, and this class takes it on.
// BPF is then taught where the code is, and takes the same steps by itself.
//
// A frame has only an address and a check. Names are read from the living
// process afterwards, and count only if the check still holds. Not thread-safe.
class VmProcess {
 public:
  struct Stepped {
    NativeFrame native;  // The frame that was left.
    std::optional<cairn_vm_frame> frame;
    cairn_stop_reason stop;  // CAIRN_STOP_UNKNOWN if the walk goes on.
  };
  using Refuse = std::function<void(const std::string& refusal)>;

  VmProcess(Host host, const SampledTask& task, const LoadedRuntime& code,
            Refuse refuse);
  ~VmProcess();

  const cairn_vm& taught() const;
  // Whether the machine's own steps apply there. `tid` is one of its threads.
  bool Claims(uint32_t tid, const VmPlace& place);
  // True if taught() has changed.
  bool Revise(const AddressSpace& memory);

  void BeginWalk(uint32_t tid);
  Stepped Step(cairn_walk& walk,
               absl::FunctionRef<bool(uint64_t, uint64_t*)> read_stack);
  // For the frames of a walk that was finished from a stack copy. Their checks
  // are not of the sample's time, so after a delay they prove nothing, unless
  // the same frame was known before.
  void DistrustIfLate(int64_t sample_ns, absl::Span<const NativeFrame> native,
                      absl::Span<cairn_vm_frame> frames);

  // Replaces `named`, which holds until the next call of any method. Returns
  // what the sample counts as; nothing if it has no function.
  std::optional<Counter> Name(uint32_t tid,
                              absl::Span<const cairn_vm_frame> frames,
                              NativeStack native,
                              std::vector<RuntimeFrame>& named);
  // Reads names that will be asked for later.
  void ReadAhead(uint32_t tid, absl::Span<const cairn_vm_frame> frames,
                 absl::Span<const NativeFrame> native);

 private:
  // Sets calls_.
  VirtualMachine::Naming NameOne(const cairn_vm_frame& frame,
                                 absl::Span<const NativeFrame> native);

  const Clock& clock_;
  absl::string_view module_path_;
  std::unique_ptr<VirtualMachine> machine_;
  std::unique_ptr<NativeVmWalk> walk_;
  Refuse refuse_;
  bool is_refused_ = false;
  std::vector<VmCall> calls_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RUNTIMES_VM_VM_PROCESS_H_
