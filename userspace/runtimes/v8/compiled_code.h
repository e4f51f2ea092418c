#ifndef CAIRN_USERSPACE_RUNTIMES_V8_COMPILED_CODE_H_
#define CAIRN_USERSPACE_RUNTIMES_V8_COMPILED_CODE_H_

#include <cstdint>
#include <vector>

#include "userspace/events/frames.h"
#include "userspace/runtimes/v8/functions.h"

namespace cairn::v8 {

// What a compiled function was doing at one instruction.
struct Site {
  enum class Kind {
    kRead,
    kOfAnotherFunction,  // The frame was the caller's, in a prologue.
    kUnreadable,
  };
  Kind kind = Kind::kUnreadable;
  std::vector<VmCall> calls;  // If it was read; innermost first.
};

// Reads the code, baseline or optimized, that holds a frame of `function`. Its
// SharedFunctionInfo is at `address`.
Site ReadSite(NativeFrame frame, const Function& function, uint64_t address,
              Functions& functions, const Heap& heap, NativeVmWalk& walk);

}  // namespace cairn::v8

#endif  // CAIRN_USERSPACE_RUNTIMES_V8_COMPILED_CODE_H_
