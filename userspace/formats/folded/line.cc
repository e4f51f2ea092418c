#include "userspace/formats/folded/line.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/text.h"
#include "userspace/formats/limits.h"
#include "userspace/formats/text_lines.h"
#include "userspace/profile/sample_kind.h"

namespace cairn::folded {
namespace {

constexpr size_t kShownBytes = 40;

absl::StatusOr<Count> ParseCount(absl::string_view word) {
  Count count;
  const size_t point = std::min(word.find('.'), word.size());
  const bool is_whole = word.find_first_not_of('0', point + 1) == word.npos;
  if (is_whole && absl::SimpleAtoi(word.substr(0, point), &count.whole)) {
    return count;
  }
  // Up to here a double holds every whole number.
  constexpr double kLargestExact = 0x1p53;
  if (double number = 0;
      word.find_first_not_of("0123456789.eE+-") == word.npos &&
      absl::SimpleAtod(word, &number) && number >= 0 &&
      number <= kLargestExact &&
      // A name such as "1e5" is not taken for a count.
      word.find_first_of(".+-") != word.npos) {
    count.whole = static_cast<uint64_t>(number);
    count.fraction = std::llround((number - std::floor(number)) * kWholeSample);
    return count;
  }

  const std::string shown = ToPrintable(
      word.substr(word.size() - std::min(word.size(), kShownBytes)));
  if (word.find_first_not_of("0123456789.,eE+-") == absl::string_view::npos) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the count '", shown,
        "' is not a number from 0 to 2^63 - 1, written like 1200 or 7.5"));
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "it ends in '", shown,
      "' rather than a count; folded stacks look like 'main;work 12'"));
}

// A leaf that is only spaces, as some JITs' names leave, is still a frame.
absl::string_view TrimNames(absl::string_view names) {
  const absl::string_view trimmed = absl::StripAsciiWhitespace(names);
  return absl::EndsWith(trimmed, ";") ? absl::StripLeadingAsciiWhitespace(names)
                                      : trimmed;
}

// "Sampling PID 1234" has the form of a stack with one frame. It is taken for
// a banner only if words that are surely none follow before any deeper stack.
void FindBanner(absl::string_view head, Layout& layout) {
  std::string first;
  uint64_t banner_lines = 0;
  bool has_stack = false;
  for (uint64_t number = 1; !head.empty() && number <= kMaxBannerLines + 1;
       ++number) {
    const absl::string_view text = TakeLine(head);
    if (SaysNothing(text)) continue;
    if (first.empty()) first = ToPrintable(text);
    const absl::StatusOr<Line> line = SplitLine(text);
    has_stack = line.ok();
    if (has_stack && (absl::StrContains(line->names, ';') ||
                      !absl::StrContains(line->names, ' '))) {
      break;
    }
    if (has_stack) continue;
    // A stack whose count is damaged is an error, and no banner.
    const size_t semicolon = text.find(';');
    if (semicolon != text.npos && text.substr(semicolon + 1, 1) != " ") return;
    banner_lines = number;
  }
  if (!has_stack || banner_lines == 0) return;
  layout.banner_lines = banner_lines;
  layout.first_banner_line = std::move(first);
}

// The next line that is no comment. An error at the end, or if it is no stack.
absl::StatusOr<Line> TakeStack(absl::string_view& text) {
  absl::string_view line;
  while (!text.empty() && SaysNothing(line = TakeLine(text))) line = "";
  return line.empty() ? absl::OutOfRangeError("") : SplitLine(line);
}

// Names such as "run - app.rb line 12" end in a number too, but then so do most
// callers; the first name may be that of a process. Names such as "Thread 1"
// and "Thread 2" would become one stack, which difffolded.pl never repeats.
void FindTwoCounts(absl::string_view head, Layout& layout) {
  absl::flat_hash_set<absl::string_view> stacks;
  bool repeats = false;
  int64_t numbered_callers = 0;  // Less the others.
  absl::StatusOr<Line> line;
  while ((line = TakeStack(head)).ok()) {
    const absl::StatusOr<Line> rest = SplitLine(line->names);
    if (!rest.ok()) return;
    repeats |= !stacks.insert(rest->names).second;
    const absl::string_view callers =
        rest->names.substr(0, rest->names.rfind(';'));
    const bool is_numbered =
        absl::StrContains(callers, ';') && SplitLine(callers).ok();
    numbered_callers += is_numbered ? 1 : -1;
  }
  if (stacks.empty()) return;
  layout.has_two_counts = !repeats && numbered_callers <= 0;
  if (!layout.has_two_counts) {
    layout.doubts.emplace_back(
        "each line ends in two numbers; the first is taken as part of a name, "
        "and not as a count from difffolded.pl");
  }
}

// "Total samples: 7" may be a banner, and "GC Thread 7" a stack.
void DoubtFirstLine(absl::string_view head, Layout& layout) {
  const absl::StatusOr<Line> first = TakeStack(head);
  const auto is_prose = [](char c) {
    return absl::ascii_isalpha(c) || absl::StrContains(" :,", c);
  };
  if (first.ok() && absl::StrContains(first->names, ' ') &&
      std::ranges::all_of(first->names, is_prose) &&
      absl::StrContains(head, ';') &&
      !absl::StrContains(head, absl::StrCat(first->names, ";"))) {
    layout.doubts.push_back(absl::StrCat(
        "the first line, '", first->names.substr(0, kShownBytes),
        " ...', is read as a stack; if it is a banner, begin it with '# '"));
  }
}

}  // namespace

uint64_t Count::Rounded() const {
  return whole + (fraction >= kWholeSample / 2);
}

bool SaysNothing(absl::string_view line) {
  line = absl::StripLeadingAsciiWhitespace(line);
  if (!absl::StartsWith(line, "#")) return line.empty();
  // A process may be called "#1".
  const absl::StatusOr<Line> stack = SplitLine(line);
  return !absl::StrContains(line, ';') &&
         (!stack.ok() || stack->names == "#" ||
          absl::StartsWith(stack->names, "# "));
}

absl::StatusOr<Line> SplitLine(absl::string_view line) {
  const size_t gap = line.find_last_of(" \t");
  const absl::StatusOr<Count> count = ParseCount(line.substr(gap + 1));
  if (!count.ok()) return count.status();
  if (gap == line.npos) {
    return absl::InvalidArgumentError("it has a count and no stack");
  }
  return Line{TrimNames(line.substr(0, gap)), *count};
}

Layout FindLayout(absl::string_view head) {
  Layout layout;
  FindBanner(head, layout);
  for (uint64_t i = 0; i < layout.banner_lines; ++i) TakeLine(head);
  FindTwoCounts(head, layout);
  DoubtFirstLine(head, layout);
  return layout;
}

}  // namespace cairn::folded
