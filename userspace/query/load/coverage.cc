#include "userspace/query/load/coverage.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "userspace/profile/metric.h"

namespace cairn {

void Coverage::Add(int64_t start, int64_t duration, bool has_end) {
  if (duration <= 0) return;
  const bool is_first = recorded_ns == 0;
  recorded_ns += std::min(duration, INT64_MAX - recorded_ns);
  if (start <= 0) has_end = false;
  start_unix_ns =
      std::max<int64_t>(0, is_first ? start : std::min(start, start_unix_ns));
  end_unix_ns =
      has_end && (is_first || end_unix_ns != 0)
          ? std::max(end_unix_ns, start + std::min(duration, INT64_MAX - start))
          : 0;
}

std::string Coverage::ToString() const {
  if (recorded_ns == 0) return "";
  std::string length = FormatDuration(recorded_ns);
  if (start_unix_ns == 0) return length;
  const absl::TimeZone zone = absl::LocalTimeZone();
  const auto spell = [&](const char* format, int64_t unix_ns) {
    return absl::FormatTime(format, absl::FromUnixNanos(unix_ns), zone);
  };
  if (end_unix_ns == 0) {
    return absl::StrCat(length, " in all, since ",
                        spell("%F %T %Z", start_unix_ns));
  }
  const bool is_one_day =
      spell("%F", start_unix_ns) == spell("%F", end_unix_ns);
  return absl::StrCat(length, " from ", spell("%F %T", start_unix_ns), " to ",
                      spell(is_one_day ? "%T %Z" : "%F %T %Z", end_unix_ns));
}

}  // namespace cairn
