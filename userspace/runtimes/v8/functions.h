#ifndef CAIRN_USERSPACE_RUNTIMES_V8_FUNCTIONS_H_
#define CAIRN_USERSPACE_RUNTIMES_V8_FUNCTIONS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/container/node_hash_map.h"
#include "userspace/runtimes/v8/heap.h"
#include "userspace/runtimes/v8/positions.h"
#include "userspace/runtimes/vm/native_vm_walk.h"
#include "userspace/runtimes/vm/virtual_machine.h"

namespace cairn::v8 {

struct Script {
  std::string name;
  ScriptLines lines;
};

// Its own lines are by bytecode offset.
struct Function : VmFunction {
  uint32_t LineAt(SourcePosition position) const {
    return script == nullptr ? 0 : script->lines.LineAt(position.offset());
  }
  using VmFunction::LineAt;

  const Script* script = nullptr;  // Null for a builtin or a native function.
};

// The functions and scripts of one process that have been read.
class Functions {
 public:
  // The SharedFunctionInfo at `address`, if it has that check. Otherwise null.
  const Function* Find(uint64_t address, uint32_t check, const Heap& heap,
                       NativeVmWalk& walk);
  // The check that it has now.
  static uint32_t CheckOf(uint64_t address, NativeVmWalk& walk);

  size_t bytes() const { return bytes_; }

 private:
  const Script* ScriptOf(const Object& shared_info, const Heap& heap);

  // By address, and by check or the script's number.
  absl::node_hash_map<std::pair<uint64_t, uint32_t>, Function> functions_;
  absl::node_hash_map<std::pair<uint64_t, uint32_t>, Script> scripts_;
  size_t bytes_ = 0;
};

}  // namespace cairn::v8

#endif  // CAIRN_USERSPACE_RUNTIMES_V8_FUNCTIONS_H_
