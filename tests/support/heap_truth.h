#ifndef CAIRN_TESTS_SUPPORT_HEAP_TRUTH_H_
#define CAIRN_TESTS_SUPPORT_HEAP_TRUTH_H_

// What the programs in tests/workloads/heap do, for each allocator to be held
// to.

#include <sys/types.h>

#include <string>

#include "tests/support/recorder.h"

namespace cairn::test {

// A recording with allocations. Stacks are in bytes.
struct Heap : Recorded {
  Heap(Recorded recorded, const std::string& path)
      : Recorded(std::move(recorded)),
        alloc(Folded::Export(path, {"--metric", "alloc"})),
        live(Folded::Export(path, {"--metric", "live"})) {}

  Folded alloc;
  Folded live;
};

inline Heap RecordHeap(const Arguments& arguments) {
  Recorder recorder(Arguments{"--alloc"} + arguments);
  return {recorder.Wait(), recorder.path()};
}

// Each records every allocation of `command`, and checks them to the byte.
void ExpectMallocFamily(const Arguments& command);  // Runs `allocator family`.
void ExpectOperators(const Arguments& command);     // Runs `operators`.

// A breakpoint gives a process its own copy of a page of code.
bool HasBreakpoints(pid_t pid);

}  // namespace cairn::test

#endif  // CAIRN_TESTS_SUPPORT_HEAP_TRUTH_H_
