#ifndef CAIRN_USERSPACE_RUNTIMES_VM_VIRTUAL_MACHINE_H_
#define CAIRN_USERSPACE_RUNTIMES_VM_VIRTUAL_MACHINE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "cairn/vm.h"
#include "userspace/events/frames.h"
#include "userspace/process/address_space.h"
#include "userspace/runtimes/runtime.h"

namespace cairn {

struct NativeVmWalk;

// Code that a walk has come to.
struct VmPlace {
  const AddressSpace& memory;
  const Mapping& mapping;
  RuntimeAddress address;
  bool is_generated;
  // In a file: the range about `address` that has no unwind table.
  absl::FunctionRef<cairn_code_range()> untabled;
};

struct VmFunction : RuntimeFunction {
  size_t bytes() const {
    return sizeof(*this) + name.size() + file.size() +
           lines.size() * sizeof(LineRange);
  }

  uint64_t id = NewFunctionId();
};

struct VmCall {
  const VmFunction* function;  // Null if it cannot be read.
  uint32_t line = 0;
};

// What is particular to one kind of virtual machine, in one process: where its
// code is, and what its frames are called. It keeps the names that it has read.
// `walk` has the process's memory, and in `vm` what BPF is taught.
class VirtualMachine {
 public:
  enum class Naming { kWhole, kWithoutInlined, kFailed };

  virtual ~VirtualMachine() = default;

  // Adds the range about `place` to walk.vm if that is the machine's code. An
  // error is for good; its message is as RuntimeBuild::refusal.
  virtual absl::Status Claim(const VmPlace& place, NativeVmWalk& walk) = 0;
  // Takes out of `vm` the ranges that now hold other code. True if it did.
  virtual bool Revise(const AddressSpace& /*memory*/, cairn_vm& /*vm*/) {
    return false;
  }

  // Appends the frame's calls, innermost first. There may be none. They hold
  // until ForgetNames.
  virtual Naming Name(const cairn_vm_frame& frame, NativeFrame native,
                      NativeVmWalk& walk, std::vector<VmCall>& calls) = 0;
  virtual size_t bytes_kept() const = 0;
  virtual void ForgetNames() = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RUNTIMES_VM_VIRTUAL_MACHINE_H_
