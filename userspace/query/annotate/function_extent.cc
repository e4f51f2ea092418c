#include "userspace/query/annotate/function_extent.h"

#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/query/annotate/short_names.h"

namespace cairn {
namespace {

// How far from the samples a function's first and last line are sought.
constexpr uint32_t kFarthest = 2000;

// Nothing for a line that says nothing about nesting: a blank one, a comment, a
// preprocessor's, a label, or a brace that opens a body.
std::optional<size_t> Indentation(const std::string& line) {
  const size_t indentation = line.find_first_not_of(' ');
  if (indentation == std::string::npos) return std::nullopt;
  const absl::string_view code = absl::string_view(line).substr(indentation);
  const bool is_label =
      absl::EndsWith(code.substr(0, code.find(' ')), ":") && code[0] != ')';
  if (is_label || absl::StrContains("#{/*", code[0])) return std::nullopt;
  return indentation;
}

// Such a line is as far out as the declaration, and still a part of it.
bool EndsParameters(const std::string& line, size_t indentation) {
  return line[indentation] == ')';
}

// The nearest line that encloses line `inside` and has the function's name.
std::optional<uint32_t> FindDeclaration(const SourceText& text,
                                        absl::string_view name,
                                        uint32_t inside) {
  const std::string plain = WithoutTemplateArguments(name);
  const std::string word = plain.substr(plain.find_last_of(".:") + 1);
  const RE2 opening(absl::StrCat(R"(\b)", RE2::QuoteMeta(word), " ?[(<[]"),
                    RE2::Quiet);
  size_t depth = SIZE_MAX;
  for (uint32_t number = inside; number > 0 && inside - number < kFarthest;
       --number) {
    const std::string line = text.Line(number);
    const std::optional<size_t> indentation = Indentation(line);
    if (!indentation || *indentation >= depth) continue;
    // With a semicolon it is a call, as to an overload.
    if (RE2::PartialMatch(line, opening) && !line.ends_with(';')) return number;
    if (!EndsParameters(line, *indentation)) depth = *indentation;
  }
  return std::nullopt;
}

// The last line of the block that line `first` opens and `inside` is in.
std::optional<uint32_t> FindEnd(const SourceText& text, uint32_t first,
                                uint32_t inside) {
  const size_t depth = text.Line(first).find_first_not_of(' ');
  uint32_t last = inside;
  for (uint32_t number = inside; number <= text.line_count(); ++number) {
    if (number - inside == kFarthest) return std::nullopt;
    const std::string line = text.Line(number);
    const std::optional<size_t> indentation = Indentation(line);
    if (!indentation) continue;
    if (*indentation <= depth) {
      if (line[*indentation] == '}') return number;
      if (number > inside && !EndsParameters(line, *indentation)) break;
    }
    last = number;
  }
  return last;
}

}  // namespace

LineRange FunctionExtent(const SourceText& text, absl::string_view name,
                         uint32_t declaration_line, LineRange sampled) {
  const LineRange near = Widen(text, sampled, kNeighbours);
  const std::optional<uint32_t> named =
      FindDeclaration(text, name, sampled.first);
  uint32_t first = named.value_or(sampled.first);
  if (declaration_line != 0) first = std::min(first, declaration_line);
  const uint32_t last = FindEnd(text, first, sampled.last).value_or(near.last);
  if (named) return {first, last};
  return {std::min(first, near.first), std::max(last, near.last)};
}

LineRange Widen(const SourceText& text, LineRange range, uint32_t lines) {
  return {range.first - std::min(lines, range.first - 1),
          range.last + std::min(lines, text.line_count() - range.last)};
}

}  // namespace cairn
