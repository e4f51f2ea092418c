#include "userspace/formats/text_lines.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "userspace/base/errors.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"
#include "userspace/formats/limits.h"

namespace cairn {

absl::string_view TakeLine(absl::string_view& text) {
  // A piece at a time, or each line of a file without LF would search all of
  // it.
  constexpr size_t kPiece = 1 << 10;
  size_t size = 0;
  for (size_t found = kPiece; found == kPiece; size += found) {
    absl::string_view piece = text.substr(size, kPiece);
    piece = piece.substr(0, piece.find('\n'));
    found = std::min(piece.size(), piece.find('\r'));
  }
  absl::string_view line = text.substr(0, size);
  text.remove_prefix(size);
  absl::ConsumePrefix(&text, "\r");
  absl::ConsumePrefix(&text, "\n");
  // Files that were joined have one in the middle.
  absl::ConsumePrefix(&line, kByteOrderMark);
  return absl::StripTrailingAsciiWhitespace(line);
}

absl::string_view PeekLines(ByteSource& source, size_t size) {
  const absl::string_view bytes = source.Peek(size + 1);
  if (bytes.size() <= size) return bytes;
  size_t end = bytes.find_last_of("\r\n", size - 1) + 1;
  if (end > 0 && bytes.substr(end - 1, 2) == "\r\n") ++end;
  return bytes.substr(0, end);
}

absl::Status ForEachLine(
    ByteSource& source,
    absl::FunctionRef<absl::Status(absl::string_view, uint64_t)> visit) {
  constexpr size_t kUsualWindow = 64 << 10;
  uint64_t number = 1;
  const auto in_line = [&](const absl::Status& status) {
    return WithContext(status, absl::StrCat("line ", number));
  };
  for (size_t window = kUsualWindow; !source.Peek(1).empty();) {
    absl::string_view lines = source.Read(PeekLines(source, window).size());
    RETURN_IF_ERROR(source.status());
    if (lines.empty() && window >= kMaxLineBytes) {
      return in_line(absl::OutOfRangeError(absl::StrCat(
          "longer than the limit of ", kMaxLineBytes >> 20, " MiB")));
    }
    window = lines.empty() ? 2 * window : kUsualWindow;
    const bool may_have_nul = absl::StrContains(lines, '\0');
    for (; !lines.empty(); ++number) {
      const absl::string_view line = TakeLine(lines);
      if (may_have_nul && absl::StrContains(line, '\0')) {
        return in_line(
            absl::InvalidArgumentError("it has a NUL byte, so it is not text"));
      }
      if (absl::Status status = visit(line, number); !status.ok()) {
        return in_line(status);
      }
    }
  }
  return source.status();
}

}  // namespace cairn
