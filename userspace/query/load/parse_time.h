#ifndef CAIRN_USERSPACE_QUERY_LOAD_PARSE_TIME_H_
#define CAIRN_USERSPACE_QUERY_LOAD_PARSE_TIME_H_

#include <optional>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace cairn {

// Whether it begins like "03:10", with no date.
bool IsTimeOfDay(absl::string_view text);

// A moment as people type it: RFC 3339; a date, with or without a time, in
// `zone`; "03:10", the last time that the clock said so; "10m", "2d" or
// "5 mins ago"; "now", "today", "yesterday"; or seconds since 1970.
std::optional<absl::Time> ParseMoment(absl::string_view typed, absl::Time now,
                                      absl::TimeZone zone);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_LOAD_PARSE_TIME_H_
