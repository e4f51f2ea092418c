#ifndef CAIRN_USERSPACE_BASE_TEXT_H_
#define CAIRN_USERSPACE_BASE_TEXT_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace cairn {

// Some editors put it at the start of a UTF-8 file.
inline constexpr absl::string_view kByteOrderMark = "\xef\xbb\xbf";

// `bytes` with U+FFFD in place of whatever is not UTF-8.
std::string ToValidUtf8(absl::string_view bytes);

// The same, quoted and escaped.
std::string JsonString(absl::string_view bytes);

// Valid UTF-8 on one line that cannot steer a terminal: each control character
// becomes a space.
std::string ToPrintable(absl::string_view bytes);

// "1,234,567".
std::string WithCommas(uint64_t number);

// "1 thread", "1,024 threads".
std::string Counted(uint64_t count, const char* one, const char* many);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_TEXT_H_
