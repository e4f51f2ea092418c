#ifndef CAIRN_USERSPACE_RUNTIMES_V8_POSITIONS_H_
#define CAIRN_USERSPACE_RUNTIMES_V8_POSITIONS_H_

// V8's tables from code to source.

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "userspace/runtimes/v8/heap.h"

namespace cairn::v8 {

// A place in a script, in a function that may have been inlined.
class SourcePosition {
 public:
  explicit SourcePosition(uint64_t bits = 0) : bits_(bits) {}

  // In characters; -1 if it is not known.
  int32_t offset() const {
    return (bits_ & 1) != 0 ? -1
                            : static_cast<int32_t>(bits_ >> 1 & 0x3fffffff) - 1;
  }
  // An index in the code's list of inlined calls; -1 if it is not inlined.
  int32_t inlining() const {
    return static_cast<int32_t>(bits_ >> 31 & 0xffff) - 1;
  }

 private:
  uint64_t bits_;
};

// It holds from this offset, in bytecode or machine code, to the next entry's.
struct PositionEntry {
  int64_t code_offset;
  SourcePosition position;
};
std::vector<PositionEntry> DecodePositions(absl::string_view table);

// Which bytecode the baseline code that ends at `code_offset` was made from.
// `table` has the size of the code for each one, in order.
std::optional<uint32_t> BytecodeOffsetOf(uint64_t code_offset,
                                         absl::string_view table,
                                         absl::string_view bytecode,
                                         absl::string_view bytecode_sizes);

// Where a script's lines begin. V8 itself works that out only on demand, so
// this goes through the source, and keeps nothing else of it.
class ScriptLines {
 public:
  ScriptLines() = default;
  // `lines_before` is the script's place in its file.
  ScriptLines(const Text& source, int32_t lines_before, ProcessMemory& memory);

  // 0 if it is not known.
  uint32_t LineAt(int32_t offset) const;
  size_t bytes() const { return starts_.size() * sizeof(uint32_t); }

 private:
  std::vector<uint32_t> starts_;
  uint32_t length_ = 0;  // As far as it was read.
  int32_t lines_before_ = 0;
};

}  // namespace cairn::v8

#endif  // CAIRN_USERSPACE_RUNTIMES_V8_POSITIONS_H_
