#ifndef CAIRN_USERSPACE_UNWIND_DERIVE_GENERATED_CODE_H_
#define CAIRN_USERSPACE_UNWIND_DERIVE_GENERATED_CODE_H_

#include <cstdint>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "cairn/rule.h"
#include "userspace/base/proc_view.h"
#include "userspace/unwind/derive/code_reader.h"

namespace cairn {

// Rules derived from one process's JIT code. That code is replaced without
// notice, so BPF is never given them, and each is checked against the code
// again after a second. Not thread-safe.
class GeneratedCode {
 public:
  struct Derived {
    std::optional<cairn_rule> rule;  // Nothing if it is not certain.
    int uses = 0;
    uint64_t code = 0;  // The first bytes there.
    int64_t checked_ns = 0;
  };

  // For a frame at `pc`, which is a return address if `is_call`. The result
  // holds until the next call.
  const Derived& At(Host host, uint32_t tid, uint64_t pc, bool is_call,
                    CodeRange mapping);

 private:
  absl::flat_hash_map<uint64_t, Derived> by_pc_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_UNWIND_DERIVE_GENERATED_CODE_H_
