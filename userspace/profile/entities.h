#ifndef CAIRN_USERSPACE_PROFILE_ENTITIES_H_
#define CAIRN_USERSPACE_PROFILE_ENTITIES_H_

// The rows of a profile's tables. An id indexes a table of the same profile.

#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/string_view.h"
#include "userspace/base/strong_int.h"
#include "userspace/profile/sample_kind.h"
#include "userspace/profile/stop_reason.h"

namespace cairn {

using StringId = StrongInt<struct StringTag, uint32_t>;  // 0 is "".
using ModuleId = StrongInt<struct ModuleTag, uint32_t>;
using FunctionId = StrongInt<struct FunctionTag, uint32_t>;
using FrameId = StrongInt<struct FrameTag, uint32_t>;
using StackId = StrongInt<struct StackTag, uint32_t>;  // 0 is the empty stack.
using ThreadId = StrongInt<struct ThreadTag, uint32_t>;
using SampleId = StrongInt<struct SampleTag, uint32_t>;

// Bytes as they were found. Whoever shows them makes them valid text.
struct String {
  std::string bytes;

  absl::string_view key() const { return bytes; }
};

struct Function {
  StringId name;          // Demangled.
  StringId linkage_name;  // As the compiler knows it.
  StringId file;
  uint32_t declaration_line = 0;

  auto key() const {
    return std::tuple(name, linkage_name, file, declaration_line);
  }
};

// A place in a function's source. 0 and "" stand for not known.
struct SourceLine {
  FunctionId function;
  StringId file;
  uint32_t line = 0;
  uint32_t discriminator = 0;  // As DWARF has it.

  bool operator==(const SourceLine&) const = default;
};

// Most frames have one.
using SourceLines = absl::InlinedVector<SourceLine, 1>;

// What symbolizing found for a frame's lookup_offset().
struct FrameNames {
  // Innermost inlined function first, the function that holds the code last.
  // Empty if the frame has no name.
  SourceLines lines;
  // The ELF symbol that covers the address, as it is spelled in the file.
  StringId symbol;
  // A frame with no name counts this from the start of its function, as the
  // unwind tables have it. It is 0 if they do not.
  uint32_t offset_in_symbol = 0;
  bool symbol_is_local = false;

  bool operator==(const FrameNames&) const = default;
};

struct Frame {
  ModuleId module;
  FileOffset offset;
  // If so, the code of interest is the call just before `offset`.
  bool is_return_address = false;
  // Tells frames apart where the offset cannot: a name that is all there is to
  // the frame, or one of several pieces of JIT code that shared an address.
  StringId variant;
  FrameNames names;

  FileOffset lookup_offset() const { return offset - is_return_address; }
  auto key() const {
    return std::tuple(module, offset, is_return_address, variant);
  }
};

// Stacks form a tree: a stack is its leaf frame and its caller's stack, whose
// id is lower. From the root come user frames, then kernel frames.
struct Stack {
  StackId parent;
  FrameId frame;

  uint64_t key() const {
    return uint64_t{parent.value()} << 32 | frame.value();
  }
};

using Labels = std::vector<std::pair<StringId, StringId>>;

// A thread while it had these names. A pid of 0 stands for not known.
struct Thread {
  uint32_t pid = 0;
  uint32_t tid = 0;
  StringId process_name;
  StringId thread_name;
  Labels labels;  // Such as its cgroup; in the order of the keys' text.

  auto key() const {
    return std::tie(pid, tid, process_name, thread_name, labels);
  }
};

inline constexpr int64_t kNoTime = -1;
inline constexpr uint32_t kNoCpu = UINT32_MAX;
inline constexpr ThreadId kNoWaker(UINT32_MAX);

// One sample, or the sum of `count` that agree in all else.
struct Sample {
  ThreadId thread;
  StackId stack;
  SampleKind kind = SampleKind::kCpu;
  StopReason stop_reason = CAIRN_STOP_UNKNOWN;
  StopReason waker_stop_reason = CAIRN_STOP_UNKNOWN;
  uint32_t cpu = kNoCpu;
  int64_t time_ns =
      kNoTime;         // Since the profile's start. Of a wait: its start.
  uint64_t count = 1;  // 0 if an imported file gave only a weight.
  uint64_t weight = 0;
  // Of a wait: the thread that ended it, and where that was at the time.
  ThreadId waker = kNoWaker;
  StackId waker_stack;

  // For rough shares, where a row without a count must not vanish.
  uint64_t count_or_one() const { return count == 0 ? 1 : count; }
  bool has_waker() const { return waker != kNoWaker; }
  // Each gives all ids of its type, the waker's too, the value `to(id)`.
  template <typename To>
  void MapThreads(To to) {
    thread = to(thread);
    if (has_waker()) waker = to(waker);
  }
  template <typename To>
  void MapStacks(To to) {
    stack = to(stack);
    waker_stack = to(waker_stack);
  }
  Sample WithoutTime() const {
    Sample sum = *this;
    sum.cpu = kNoCpu;
    sum.time_ns = kNoTime;
    return sum;
  }
  Sample WithoutWaker() const {
    Sample wait = *this;
    wait.waker = kNoWaker;
    wait.waker_stack = StackId();
    wait.waker_stop_reason = CAIRN_STOP_UNKNOWN;
    return wait;
  }
  auto key() const {
    return std::tuple(thread, stack, kind, stop_reason, cpu, time_ns, waker,
                      waker_stack, waker_stop_reason);
  }
  bool operator==(const Sample&) const = default;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_ENTITIES_H_
