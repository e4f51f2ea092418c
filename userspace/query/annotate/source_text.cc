#include "userspace/query/annotate/source_text.h"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "userspace/base/text.h"

namespace cairn {
namespace {

constexpr size_t kTabWidth = 8;
// A minified script is one line of megabytes.
constexpr size_t kLongestLineBytes = 300;

}  // namespace

SourceText::SourceText(std::string bytes) : bytes_(std::move(bytes)) {
  size_t at =
      absl::StartsWith(bytes_, kByteOrderMark) ? kByteOrderMark.size() : 0;
  while (at < bytes_.size()) {
    starts_.push_back(at);
    at = std::min(bytes_.find('\n', at), bytes_.size()) + 1;
  }
}

std::string SourceText::Line(uint32_t number) const {
  if (number == 0 || number > line_count()) return "";
  const size_t start = starts_[number - 1];
  const size_t end = number < line_count() ? starts_[number] : bytes_.size();
  const absl::string_view whole = absl::StripTrailingAsciiWhitespace(
      absl::string_view(bytes_).substr(start, end - start));

  std::string line;
  for (const absl::string_view cell :
       absl::StrSplit(whole.substr(0, kLongestLineBytes), '\t')) {
    line += ToPrintable(cell);
    const size_t column = utf8::distance(line.begin(), line.end());
    line.append(kTabWidth - column % kTabWidth, ' ');
  }
  absl::StripTrailingAsciiWhitespace(&line);
  return whole.size() > kLongestLineBytes ? line + "…" : line;
}

}  // namespace cairn
