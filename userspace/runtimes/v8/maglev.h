#ifndef CAIRN_USERSPACE_RUNTIMES_V8_MAGLEV_H_
#define CAIRN_USERSPACE_RUNTIMES_V8_MAGLEV_H_

// Maglev, the middle compiler of V8 13.6, writes no table of source positions.
// But wherever its code may deoptimize, it says which interpreted frames would
// take its place.

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "userspace/runtimes/v8/heap.h"

namespace cairn::v8 {

struct MaglevFrame {
  uint32_t literal;  // The index of its function among the code's literals.
  uint32_t bytecode_offset;
};

struct MaglevCode {
  uint64_t start;  // Of its instructions.
  uint32_t size;
  const Object& data;  // Its DeoptimizationData.
};

// Outermost first, as at the nearest such point from `address` on. There are
// none if the function returns before one. Nothing if they cannot be read.
std::optional<std::vector<MaglevFrame>> MaglevFramesAt(uint64_t address,
                                                       bool is_return_address,
                                                       const MaglevCode& code,
                                                       const Heap& heap);

// The frames of the translation at `offset` in a code's list of them.
std::optional<std::vector<MaglevFrame>> DecodeTranslation(
    absl::string_view translations, size_t offset);

}  // namespace cairn::v8

#endif  // CAIRN_USERSPACE_RUNTIMES_V8_MAGLEV_H_
