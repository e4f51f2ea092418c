#include "userspace/formats/folded/reader.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "userspace/base/errors.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"
#include "userspace/formats/limits.h"
#include "userspace/formats/table_budget.h"
#include "userspace/profile/language_frames.h"
#include "userspace/profile/merge/merge_info.h"
#include "userspace/profile/sample_total.h"

namespace cairn {
namespace {

// Without its ending, which is LF, CRLF or CR. None at the end of the bytes.
absl::StatusOr<std::optional<absl::string_view>> ReadLine(ByteSource& source) {
  for (size_t window = 1 << 10;; window *= 2) {
    const absl::string_view bytes = source.Peek(window + 1);
    RETURN_IF_ERROR(source.status());
    if (bytes.empty()) return std::nullopt;
    const absl::string_view text = bytes.substr(0, bytes.find('\n'));
    const size_t size = std::min(text.size(), text.find('\r'));
    if (size < window || bytes.size() <= window) {
      const size_t ending = bytes.substr(size, 2) == "\r\n" ? 2 : 1;
      return source.Read(size + ending).substr(0, size);
    }
    if (window >= kMaxFoldedLineBytes) {
      return absl::OutOfRangeError(absl::StrCat(
          "longer than the limit of ", kMaxFoldedLineBytes >> 20, " MiB"));
    }
  }
}

absl::StatusOr<uint64_t> ParseCount(absl::string_view word) {
  const size_t point = std::min(word.find('.'), word.size());
  const absl::string_view digits = word.substr(0, point);
  const bool is_whole =
      word.find_first_not_of('0', point + 1) == absl::string_view::npos;
  uint64_t count = 0;
  if (is_whole && absl::SimpleAtoi(digits, &count)) return count;

  constexpr size_t kShownBytes = 40;
  const std::string shown = ToPrintable(
      word.substr(word.size() - std::min(word.size(), kShownBytes)));
  if (word.find_first_not_of("0123456789.,eE+-") == absl::string_view::npos) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the count '", shown,
        "' is not a whole number from 0 to 2^63 - 1, in plain digits"));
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

size_t CommonPrefixLength(absl::string_view a, absl::string_view b) {
  constexpr size_t kBlock = 16;
  const size_t limit = std::min(a.size(), b.size());
  size_t length = 0;
  while (length + kBlock <= limit &&
         std::memcmp(&a[length], &b[length], kBlock) == 0) {
    length += kBlock;
  }
  while (length < limit && a[length] == b[length]) ++length;
  return length;
}

// Builds a profile from lines of folded stacks, such as "main;work 12". Besides
// the profile, it keeps the total of the counts, to refuse an overflow, and the
// previous line with the stack at each of its frames, so that a prefix that two
// lines share is not looked up again.
class FoldedParser {
 public:
  explicit FoldedParser(const ByteSource& source) : budget_(source) {
    profile_.info.event = kUnknownEvent;
    profile_.info.event_unit = "count";
    profile_.modules.Intern(
        {.kind = ModuleKind::kNamesOnly, .path = kImportedModule});
    profile_.threads.Intern({});
  }

  absl::Status AddLine(absl::string_view line) {
    // Files that were joined have a byte order mark in the middle.
    absl::ConsumePrefix(&line, kByteOrderMark);
    line = absl::StripTrailingAsciiWhitespace(line);
    if (line.empty()) return absl::OkStatus();
    if (absl::StrContains(line, '\0')) {
      return absl::InvalidArgumentError("it has a NUL byte, so it is not text");
    }
    const size_t gap = line.find_last_of(" \t");
    const absl::StatusOr<uint64_t> count = ParseCount(line.substr(gap + 1));
    const absl::string_view names = TrimNames(line.substr(0, gap));
    // A process may be called "#1".
    if (absl::StartsWith(names, "#") && !absl::StrContains(names, ';') &&
        (!count.ok() || names == "#" || absl::StartsWith(names, "# "))) {
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(count.status());
    if (gap == absl::string_view::npos) {
      return absl::InvalidArgumentError("it has a count and no stack");
    }
    Sample sample{.count = *count};
    const uint64_t bytes_before = TableBytes();
    ASSIGN_OR_RETURN(sample.stack, StackOf(names));
    RETURN_IF_ERROR(total_.Add(sample));
    if (sample.count > 0) profile_.AddSample(sample);
    return budget_.Spend(TableBytes() - bytes_before);
  }

  Profile Finish() && { return std::move(profile_); }

 private:
  struct Step {
    size_t end;  // Of the name, in the line.
    StackId stack;
  };

  uint64_t TableBytes() const {
    return name_bytes_ + profile_.frames.size() * TableBudget::kFrameBytes +
           profile_.stacks.size() * TableBudget::kStackBytes +
           profile_.samples.size() * TableBudget::kSampleBytes;
  }

  // Lines are mostly sorted, so most of a stack is that of the line before.
  absl::StatusOr<StackId> StackOf(absl::string_view names) {
    const size_t shared = CommonPrefixLength(names, previous_);
    while (!path_.empty() && path_.back().end >= shared) path_.pop_back();
    previous_.assign(names.data(), names.size());

    StackId stack = path_.empty() ? StackId() : path_.back().stack;
    size_t start = path_.empty() ? 0 : path_.back().end + 1;
    while (start < names.size()) {
      if (path_.size() == kMaxStackDepth) {
        return absl::OutOfRangeError(
            absl::StrCat("the stack is deeper than the limit of ",
                         kMaxStackDepth, " frames"));
      }
      const size_t end = std::min(names.find(';', start), names.size());
      stack = profile_.stacks.Intern(
          {stack, FrameNamed(names.substr(start, end - start))});
      path_.push_back({end, stack});
      start = end + 1;
    }
    return stack;
  }

  FrameId FrameNamed(absl::string_view text) {
    // Strings and frames come in step: frame n is named by string n + 1.
    const StringId name =
        profile_.InternString(text.empty() ? "[unknown]" : text);
    if (name.value() > profile_.frames.size()) {
      name_bytes_ += text.size();
      const FunctionId function = profile_.functions.Intern({.name = name});
      profile_.frames.Intern(
          {.variant = name, .names = {.lines = {{function}}}});
    }
    return FrameId(name.value() - 1);
  }

  Profile profile_;
  SampleTotal total_;
  TableBudget budget_;
  uint64_t name_bytes_ = 0;
  std::string previous_;
  std::vector<Step> path_;
};

}  // namespace

absl::StatusOr<Profile> ReadFolded(ByteSource& source) {
  FoldedParser parser(source);
  for (uint64_t number = 1;; ++number) {
    const auto line = ReadLine(source);
    if (line.ok() && !line->has_value()) return std::move(parser).Finish();
    RETURN_IF_ERROR(source.status());
    const absl::Status status =
        line.ok() ? parser.AddLine(**line) : line.status();
    if (!status.ok()) return WithContext(status, absl::StrCat("line ", number));
  }
}

}  // namespace cairn
