#ifndef CAIRN_USERSPACE_RUNTIMES_HOTSPOT_JVM_H_
#define CAIRN_USERSPACE_RUNTIMES_HOTSPOT_JVM_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "userspace/runtimes/hotspot/compiled_code.h"
#include "userspace/runtimes/hotspot/layout.h"
#include "userspace/runtimes/vm/virtual_machine.h"

namespace cairn::hotspot {

// One running JVM. An interpreted frame's object is its Method, and any other's
// is the block of the code cache that holds its code.
class Jvm : public VirtualMachine {
 public:
  // `bias` turns the addresses of `exports` into the process's.
  Jvm(Exports exports, uint64_t bias)
      : exports_(std::move(exports)), bias_(bias) {}

  absl::Status Claim(const VmPlace& place, NativeVmWalk& walk) override;
  Naming Name(const cairn_vm_frame& frame, NativeFrame native,
              NativeVmWalk& walk, std::vector<VmCall>& calls) override;
  size_t bytes_kept() const override { return bytes_; }
  void ForgetNames() override;

 private:
  using Key = std::pair<uint64_t, uint32_t>;  // An object and its check.
  struct Blob {
    std::optional<CompiledCode> code;  // Nothing for a stub.
    // By Scope::method_index. A stub has its name at 0.
    absl::node_hash_map<uint32_t, VmFunction> functions;
    // By an interrupted instruction, the place that describes it.
    absl::flat_hash_map<uint64_t, uint64_t> places;
  };

  const VmFunction* Interpreted(const cairn_vm_frame& frame,
                                NativeVmWalk& walk);
  // Reads the blob's head into `walk`. False if it is no longer the frame's.
  bool IsStillThere(const cairn_vm_frame& frame, NativeVmWalk& walk) const;
  Blob* BlobOf(const cairn_vm_frame& frame, NativeVmWalk& walk);
  uint64_t PlaceOf(Blob& blob, const cairn_vm_frame& frame, NativeFrame native,
                   NativeVmWalk& walk);
  const VmFunction* InBlob(Blob& blob, uint32_t method_index,
                           const cairn_vm_frame& frame, NativeVmWalk& walk);

  Exports exports_;
  uint64_t bias_;
  Layout layout_{};
  absl::node_hash_map<Key, VmFunction> methods_;
  absl::node_hash_map<Key, Blob> blobs_;
  VmFunction between_methods_{{.name = "[Interpreter]"}};
  size_t bytes_ = 0;
  std::vector<Scope> scopes_;
};

}  // namespace cairn::hotspot

#endif  // CAIRN_USERSPACE_RUNTIMES_HOTSPOT_JVM_H_
