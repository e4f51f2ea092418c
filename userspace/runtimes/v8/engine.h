#ifndef CAIRN_USERSPACE_RUNTIMES_V8_ENGINE_H_
#define CAIRN_USERSPACE_RUNTIMES_V8_ENGINE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/runtimes/v8/compiled_code.h"
#include "userspace/runtimes/v8/functions.h"
#include "userspace/runtimes/v8/layout.h"
#include "userspace/runtimes/vm/virtual_machine.h"

namespace cairn::v8 {

// V8 in one process, with all of its workers. A frame's object is its
// function's SharedFunctionInfo. Its position is a bytecode offset in the
// builtins, where the interpreter is, and a check of the code anywhere else.
class Engine : public VirtualMachine {
 public:
  Engine(std::shared_ptr<const Layout> layout, std::shared_ptr<Binary> binary)
      : layout_(std::move(layout)), binary_(std::move(binary)) {}

  absl::Status Claim(const VmPlace& place, NativeVmWalk& walk) override;
  bool Revise(const AddressSpace& memory, cairn_vm& vm) override;
  Naming Name(const cairn_vm_frame& frame, NativeFrame native,
              NativeVmWalk& walk, std::vector<VmCall>& calls) override;
  size_t bytes_kept() const override;
  void ForgetNames() override;

 private:
  struct Range {
    RuntimeAddress start;
    RuntimeAddress end;
    bool has_builtins;
  };

  bool IsOwn(const Mapping* mapping) const;
  void ClaimGenerated(const VmPlace& place);
  void ClaimBuiltins(const VmPlace& place);
  void Teach(cairn_vm& vm);
  // It holds until the next call.
  const Site& SiteOf(const cairn_vm_frame& frame, NativeFrame native,
                     const Function& function, const Heap& heap,
                     NativeVmWalk& walk);

  std::shared_ptr<const Layout> layout_;
  std::shared_ptr<Binary> binary_;
  FileOffset builtins_start_;
  uint64_t builtins_size_ = 0;  // Until a walk has met them.
  std::vector<Range> ranges_;   // Oldest first.
  Heap::Maps maps_;
  Functions functions_;
  // By the function's id, the instruction, and the check of the code.
  absl::flat_hash_map<std::tuple<uint64_t, uint64_t, uint16_t>, Site> sites_;
  Site unreadable_;
};

}  // namespace cairn::v8

#endif  // CAIRN_USERSPACE_RUNTIMES_V8_ENGINE_H_
