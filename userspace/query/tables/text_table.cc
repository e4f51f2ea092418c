#include "userspace/query/tables/text_table.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "userspace/profile/metric.h"

namespace cairn {
namespace {

// A wider cell pushes its own row out, and not the whole table.
constexpr size_t kWidestColumn = 56;

size_t CountCharacters(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](char c) { return (c & 0xc0) != 0x80; });
}

}  // namespace

std::string FormatTable(const std::vector<TextRow>& rows,
                        size_t number_columns) {
  std::vector<size_t> widths;
  for (const TextRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i + 1 < row.size(); ++i) {
      const size_t width = CountCharacters(row[i]);
      if (width <= kWidestColumn) widths[i] = std::max(widths[i], width);
    }
  }
  std::string text;
  for (const TextRow& row : rows) {
    std::string line;
    for (size_t i = 0; i + 1 < row.size(); ++i) {
      const std::string padding(
          widths[i] - std::min(widths[i], CountCharacters(row[i])), ' ');
      absl::StrAppend(&line, i < number_columns ? padding : row[i],
                      i < number_columns ? row[i] : padding, "  ");
    }
    if (!row.empty()) line += row.back();
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

std::string FormatShare(uint64_t part, uint64_t whole) {
  return absl::StrFormat("%.2f%%", Percent(part, whole));
}

}  // namespace cairn
