#ifndef CAIRN_USERSPACE_FORMATS_TEXT_LINES_H_
#define CAIRN_USERSPACE_FORMATS_TEXT_LINES_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "userspace/formats/byte_source.h"

namespace cairn {

// Takes the first line off `text`. It ends in LF, CRLF or CR, and comes without
// that, without other trailing white space and without a byte order mark.
absl::string_view TakeLine(absl::string_view& text);

// Calls `visit(line, number)` for each such line of `source`, until it fails.
// An error names its line.
absl::Status ForEachLine(
    ByteSource& source,
    absl::FunctionRef<absl::Status(absl::string_view, uint64_t)> visit);

// The whole lines among the first `size` bytes, which are not consumed.
absl::string_view PeekLines(ByteSource& source, size_t size);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_TEXT_LINES_H_
