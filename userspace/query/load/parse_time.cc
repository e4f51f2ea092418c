#include "userspace/query/load/parse_time.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"

namespace cairn {
namespace {

// "2026-01-31", and perhaps a time and then its offset from UTC.
std::optional<absl::Time> ParseDate(const std::string& text,
                                    absl::TimeZone zone) {
  std::string date;
  std::string minute;
  std::string second;
  std::string offset;
  absl::Time time;
  if (RE2::FullMatch(text,
                     R"((\d{4}-\d+-\d+)(?:[Tt ] *(\d+:\d+)(:[\d.]+)?)? *(.*))",
                     &date, &minute, &second, &offset) &&
      absl::ParseTime(
          offset.empty() ? "%F %R:%E*S" : "%F %R:%E*S %Ez",
          absl::StrCat(date, " ", minute.empty() ? "0:0" : minute,
                       second.empty() ? ":00" : second, " ", offset),
          zone, &time, nullptr)) {
    return time;
  }
  return std::nullopt;
}

// "1h30m", "1 day 12 hours ago" or "-2d". No months or years, whose lengths
// vary.
std::optional<absl::Duration> ParseAge(std::string text) {
  static constexpr std::pair<const char*, absl::Duration> kUnits[] = {
      {"ns", absl::Nanoseconds(1)},
      {"us", absl::Microseconds(1)},
      {"ms|msecs?|milliseconds?", absl::Milliseconds(1)},
      {"s|secs?|seconds?", absl::Seconds(1)},
      {"m|mins?|minutes?", absl::Minutes(1)},
      {"h|hrs?|hours?", absl::Hours(1)},
      {"d|days?", absl::Hours(24)},
      {"w|weeks?", absl::Hours(7 * 24)}};
  RE2::GlobalReplace(&text, "^-|ago$", "");
  re2::StringPiece rest(text);
  std::optional<absl::Duration> age;
  double number = 0;
  for (std::string word;
       RE2::Consume(&rest, R"(([\d.]+) *([a-z]+) *)", &number, &word);) {
    const auto* unit = std::ranges::find_if(kUnits, [&](const auto& known) {
      return RE2::FullMatch(word, known.first);
    });
    if (unit == std::end(kUnits)) return std::nullopt;
    age = age.value_or(absl::ZeroDuration()) + number * unit->second;
  }
  return rest.empty() ? age : std::nullopt;
}

}  // namespace

bool IsTimeOfDay(absl::string_view text) {
  return RE2::PartialMatch(std::string(text), R"(^\s*\d\d?:)");
}

std::optional<absl::Time> ParseMoment(absl::string_view typed, absl::Time now,
                                      absl::TimeZone zone) {
  const std::string text(absl::StripAsciiWhitespace(typed));
  const absl::CivilDay today = absl::ToCivilDay(now, zone);
  if (text == "now") return now;
  if (text == "today") return absl::FromCivil(today, zone);
  if (text == "yesterday") return absl::FromCivil(today - 1, zone);
  if (IsTimeOfDay(text)) {
    const auto on = [&](absl::CivilDay day) {
      return ParseDate(absl::StrCat(absl::FormatCivilTime(day), "T", text),
                       zone);
    };
    const std::optional<absl::Time> time = on(today);
    return time > now ? on(today - 1) : time;
  }
  // Without "@", nine or ten digits: fewer are an age that lacks its unit.
  double seconds = 0;
  if (RE2::FullMatch(text, R"(@(\d{1,10}(?:\.\d*)?))", &seconds) ||
      RE2::FullMatch(text, R"((\d{9,10}(?:\.\d*)?))", &seconds)) {
    return absl::UnixEpoch() + absl::Seconds(seconds);
  }
  if (const auto age = ParseAge(text)) return now - *age;
  return ParseDate(text, zone);
}

}  // namespace cairn
