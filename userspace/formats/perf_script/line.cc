#include "userspace/formats/perf_script/line.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "userspace/base/clock.h"

namespace cairn::perf_script {
namespace {

using Words = absl::Span<const absl::string_view>;

// A name has at most 15 bytes, so a heading's own fields are among these.
constexpr size_t kMostWords = 16;
constexpr absl::string_view kInlinedMark = " (inlined)";

absl::string_view TakeWord(absl::string_view& text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  const absl::string_view word = text.substr(
      0, std::ranges::find_if(text, absl::ascii_isspace) - text.begin());
  text.remove_prefix(word.size());
  return word;
}

absl::InlinedVector<absl::string_view, kMostWords> FirstWords(
    absl::string_view line) {
  absl::InlinedVector<absl::string_view, kMostWords> words;
  while (words.size() < kMostWords) {
    const absl::string_view word = TakeWord(line);
    if (word.empty()) break;
    words.push_back(word);
  }
  return words;
}

template <typename Int>
bool ParseDigits(absl::string_view word, Int& number) {
  return std::ranges::all_of(word, absl::ascii_isdigit) &&
         absl::SimpleAtoi(word, &number);
}

bool ParseAddress(absl::string_view word, uint64_t& address) {
  return std::ranges::all_of(word, absl::ascii_isxdigit) &&
         absl::SimpleHexAtoi(word, &address);
}

// "35050.074920:", or with --ns three digits more.
std::optional<int64_t> ParseTime(absl::string_view word) {
  if (!absl::ConsumeSuffix(&word, ":")) return std::nullopt;
  const size_t point = std::min(word.find('.'), word.size());
  const size_t decimals = word.size() - point - 1;
  uint32_t seconds = 0;
  int64_t rest = 0;
  if ((decimals != 6 && decimals != 9) ||
      !ParseDigits(word.substr(0, point), seconds) ||
      !ParseDigits(word.substr(point + 1), rest)) {
    return std::nullopt;
  }
  return int64_t{seconds} * kNanosPerSecond + rest * (decimals == 6 ? 1000 : 1);
}

std::optional<uint32_t> ParseCpu(absl::string_view word) {
  uint32_t cpu = 0;
  if (!absl::ConsumePrefix(&word, "[") || !absl::ConsumeSuffix(&word, "]") ||
      !ParseDigits(word, cpu)) {
    return std::nullopt;
  }
  return cpu;
}

// "32077" or "32075/32077". A task that has exited is -1.
bool ParseIds(absl::string_view word, Heading& heading) {
  const auto parse = [](absl::string_view digits, uint32_t& id) {
    return digits == "-1" || ParseDigits(digits, id);
  };
  const size_t slash = word.find('/');
  uint32_t pid = 0;
  uint32_t tid = 0;
  if (!parse(word.substr(slash + 1), tid) ||
      (slash != word.npos && !parse(word.substr(0, slash), pid))) {
    return false;
  }
  heading.pid = pid;
  heading.tid = tid;
  return true;
}

bool IsIdsOrCpu(absl::string_view word) {
  Heading unused;
  return ParseIds(word, unused) || ParseCpu(word) || word == "[-01]";
}

// Without a time between them, only its width tells a period from a tid that
// follows a name such as "worker 2".
void TakePeriod(Words& words, Heading& heading) {
  constexpr ptrdiff_t kPeriodWidth = 10;
  if (words.size() < 2) return;
  const absl::string_view before = words[words.size() - 2];
  if (words.back().end() - before.end() > kPeriodWidth &&
      ParseDigits(words.back(), heading.period)) {
    words.remove_suffix(1);
  }
}

// From their end: the letters of -F +misc, the CPU, the ids and the name.
void ParseTask(Words words, Heading& heading) {
  if (words.size() >= 2 && IsIdsOrCpu(words[words.size() - 2]) &&
      words.back().find_first_not_of("KUHGgMESp") == absl::string_view::npos) {
    words.remove_suffix(1);
  }
  if (!words.empty()) heading.cpu = ParseCpu(words.back());
  if (heading.cpu || (!words.empty() && words.back() == "[-01]")) {
    words.remove_suffix(1);
  }
  if (!words.empty() && ParseIds(words.back(), heading)) words.remove_suffix(1);
  if (words.empty()) return;
  heading.comm = {
      words.front().data(),
      static_cast<size_t>(words.back().end() - words.front().begin())};
}

// What follows the time: the period, the event and the rest.
void ParseEvent(absl::string_view text, Heading& heading) {
  heading.rest = text;
  absl::string_view word = TakeWord(text);
  absl::string_view later = text;
  const absl::string_view next = TakeWord(later);
  // An address may be all digits too, but no event follows one.
  if ((next.empty() || absl::EndsWith(next, ":") ||
       word.end() - heading.rest.begin() < 16) &&
      ParseDigits(word, heading.period)) {
    heading.rest = text;
    word = TakeWord(text);
  }
  if (absl::ConsumeSuffix(&word, ":")) {
    heading.event = word;
    heading.rest = text;
  }
}

// Takes " (/srv/app)" off the end. Names and paths may hold brackets too.
absl::string_view TakeFile(absl::string_view& text) {
  if (!absl::EndsWith(text, ")")) return "";
  size_t open = text.size() - 1;
  for (int depth = 1; depth > 0 && open > 0;) {
    --open;
    depth += (text[open] == ')') - (text[open] == '(');
  }
  if (open == 0 || text.substr(open - 1, 2) != " (") return "";
  const absl::string_view file = text.substr(open + 1, text.size() - open - 2);
  text = text.substr(0, open - 1);
  return absl::StripSuffix(file, " (deleted)");
}

// perf puts "+0x1c" after a symbol, and with -F +dsoff after a file.
absl::string_view KnownName(absl::string_view text) {
  const size_t plus = text.rfind("+0x");
  if (uint64_t offset = 0;
      plus != text.npos && ParseAddress(text.substr(plus + 3), offset)) {
    text = text.substr(0, plus);
  }
  return text == "[unknown]" ? "" : text;
}

}  // namespace

std::optional<Heading> ParseHeading(absl::string_view line) {
  const auto all = FirstWords(line);
  const auto text_after = [&](absl::string_view word) {
    return line.substr(word.end() - line.begin());
  };
  Heading heading;
  for (size_t i = 0; i < all.size(); ++i) {
    heading.time_ns = ParseTime(all[i]);
    if (!heading.time_ns) continue;
    ParseTask(Words(all).first(i), heading);
    ParseEvent(text_after(all[i]), heading);
    return heading;
  }
  // With no name first, "4005 Script: run (app.js)" would be a frame.
  for (size_t i = absl::EndsWith(line, ")") ? 2 : 1; i < all.size(); ++i) {
    if (!absl::EndsWith(all[i], ":") || !IsIdsOrCpu(all[i - 1])) continue;
    Words words = Words(all).first(i);
    TakePeriod(words, heading);
    ParseTask(words, heading);
    heading.event = absl::StripSuffix(all[i], ":");
    heading.rest = text_after(all[i]);
    return heading;
  }
  return std::nullopt;
}

Heading ParseBareHeading(absl::string_view line) {
  const auto all = FirstWords(line);
  Words words = all;
  Heading heading;
  if (!words.empty() && absl::EndsWith(words.back(), ":")) {
    heading.event = absl::StripSuffix(words.back(), ":");
    words.remove_suffix(1);
  }
  TakePeriod(words, heading);
  ParseTask(words, heading);
  // perf pads a tid to five columns, so the 2 of "worker 2" is none.
  constexpr ptrdiff_t kTidWidth = 5;
  if (!heading.comm.empty() && heading.pid == 0 &&
      words.back().end() - heading.comm.end() <= kTidWidth) {
    heading.comm = {
        heading.comm.data(),
        static_cast<size_t>(words.back().end() - heading.comm.begin())};
    heading.tid = 0;
  }
  return heading;
}

// A tracepoint's fields or a data address may come first. The frame's address
// is the last number that is right-aligned in 16 columns.
absl::string_view FrameInHeading(absl::string_view rest) {
  constexpr ptrdiff_t kAddressWidth = 16;
  // Registers and instruction bytes follow the frame.
  for (const char* field : {" ABI:", " ilen: ", " insn: "}) {
    rest = absl::StripTrailingAsciiWhitespace(rest.substr(0, rest.find(field)));
  }
  absl::string_view frame = absl::EndsWith(rest, ")") ? rest : "";
  for (absl::string_view text = rest; !text.empty();) {
    const absl::string_view from = text;
    const absl::string_view word = TakeWord(text);
    if (uint64_t address = 0; word.end() - from.begin() > kAddressWidth &&
                              ParseAddress(word, address)) {
      frame = from;
    }
  }
  return frame;
}

std::optional<FrameLine> ParseFrame(absl::string_view line) {
  FrameLine frame;
  if (!ParseAddress(TakeWord(line), frame.address)) return std::nullopt;
  frame.is_inlined = absl::ConsumeSuffix(&line, kInlinedMark);
  if (!frame.is_inlined) frame.file = KnownName(TakeFile(line));
  frame.name = KnownName(absl::StripAsciiWhitespace(line));
  return frame;
}

std::optional<SourceNote> ParseSourceNote(absl::string_view line) {
  SourceNote note;
  note.is_inlined = absl::ConsumeSuffix(&line, kInlinedMark);
  line = absl::StripLeadingAsciiWhitespace(line);
  // Where it finds no line, perf prints "libc.so.6[891f4]" or "??:0".
  if (absl::EndsWith(line, "]") && !absl::StrContains(line, ' ')) return note;
  const size_t colon = line.rfind(':');
  if (colon == line.npos || !ParseDigits(line.substr(colon + 1), note.line)) {
    return std::nullopt;
  }
  if (note.line != 0) note.file = line.substr(0, colon);
  return note;
}

}  // namespace cairn::perf_script
