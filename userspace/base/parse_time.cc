#include "userspace/base/parse_time.h"

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace cairn {
namespace {

std::optional<absl::Time> ParseDateAndTime(absl::string_view text,
                                           absl::TimeZone zone) {
  for (const char* format :
       {"%Y-%m-%d", "%Y-%m-%d%ET%H:%M", "%Y-%m-%d%ET%H:%M:%E*S",
        "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%E*S"}) {
    for (const char* offset : {"", " %Ez"}) {
      absl::Time time;
      if (absl::ParseTime(absl::StrCat(format, offset), text, zone, &time,
                          nullptr)) {
        return time;
      }
    }
  }
  return std::nullopt;
}

std::optional<absl::Duration> ParseAge(absl::string_view text) {
  absl::ConsumePrefix(&text, "-");
  absl::ConsumeSuffix(&text, "ago");
  std::string age = absl::StrReplaceAll(text, {{" ", ""}, {"min", "m"}});
  // Abseil's longest unit is the hour.
  const bool in_days = age.find_first_not_of("0123456789.") == age.size() - 1 &&
                       age.ends_with('d');
  if (in_days) age.back() = 'h';
  absl::Duration duration;
  if (!absl::ParseDuration(age, &duration)) return std::nullopt;
  return duration * (in_days ? 24 : 1);
}

}  // namespace

std::optional<absl::Time> ParseMoment(absl::string_view text, absl::Time now,
                                      absl::TimeZone zone) {
  text = absl::StripAsciiWhitespace(text);
  const absl::CivilDay today = absl::ToCivilDay(now, zone);
  if (text == "now") return now;
  if (text == "today") return absl::FromCivil(today, zone);
  if (text == "yesterday") return absl::FromCivil(today - 1, zone);

  // A smaller number is more likely an age without its unit.
  constexpr double kLeastUnixSeconds = 1e8;
  const bool is_marked = absl::ConsumePrefix(&text, "@");
  if (double seconds = 0; absl::SimpleAtod(text, &seconds)) {
    if (!is_marked && !(seconds >= kLeastUnixSeconds)) return std::nullopt;
    return absl::UnixEpoch() + absl::Seconds(seconds);
  }
  if (const auto time = ParseDateAndTime(text, zone)) return time;
  for (const absl::CivilDay day : {today, today - 1}) {
    const auto time = ParseDateAndTime(
        absl::StrCat(absl::FormatCivilTime(day), "T", text), zone);
    if (time && *time <= now) return time;
  }
  if (const auto age = ParseAge(text)) return now - *age;
  return std::nullopt;
}

}  // namespace cairn
