#ifndef CAIRN_USERSPACE_TRACE_PRINT_SCALAR_TEXT_H_
#define CAIRN_USERSPACE_TRACE_PRINT_SCALAR_TEXT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/numeric/int128.h"
#include "absl/strings/string_view.h"
#include "userspace/elf/dwarf_types/value_type.h"

namespace cairn {

// `count` bits, at most 128, from `bit_offset` in little-endian `bytes`.
absl::uint128 ExtractBits(absl::string_view bytes, uint64_t bit_offset,
                          uint64_t count, bool sign_extend);

std::string IntegerText(absl::uint128 bits, bool is_signed);

// The enumerator with this value, or flags such as "READ | WRITE".
std::optional<std::string> EnumText(const ValueType& type, absl::uint128 bits);

// The fewest digits that read back as the same value, or "inf" or "nan". With
// `as_double`, a narrower float gets the digits that a reader of doubles needs.
std::string FloatText(const ValueType& type, absl::uint128 bits,
                      bool as_double);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_TRACE_PRINT_SCALAR_TEXT_H_
