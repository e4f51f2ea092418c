#ifndef CAIRN_USERSPACE_TRACE_ARGUMENTS_ARGUMENT_VALUE_H_
#define CAIRN_USERSPACE_TRACE_ARGUMENTS_ARGUMENT_VALUE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/elf/dwarf_types/value_type.h"

namespace cairn {

inline constexpr size_t kMaxStringBytes = 256;

// Why some bytes of a value are not known.
enum class Gap : uint8_t {
  kNone,
  kNotLocated,
  kInFloatRegister,
  kFloatsMissed,
  kUnreadable,
  kPastLimit,
  kUnknownType,
};

struct StringValue {
  std::string bytes;  // One more than kMaxStringBytes if it goes on.
  Gap gap = Gap::kNone;
};

// An argument of one call, put back together as it would lie in memory.
struct ArgumentValue {
  std::string name;
  TypeRef type;
  // Of a C++ reference. The rest is then about what it refers to.
  std::optional<uint64_t> address;
  // Fewer than the type has, if it is large.
  std::string bytes;
  std::vector<Gap> gaps;  // One for each of `bytes`.
  // By the offset of the pointer.
  absl::flat_hash_map<uint64_t, StringValue> strings;

  Gap GapIn(uint64_t offset, uint64_t size) const {
    if (offset + size > bytes.size()) return Gap::kPastLimit;
    for (uint64_t i = offset; i < offset + size; ++i) {
      if (gaps[i] != Gap::kNone) return gaps[i];
    }
    return Gap::kNone;
  }
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TRACE_ARGUMENTS_ARGUMENT_VALUE_H_
