#include "userspace/query/load/time_limits.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "userspace/base/errors.h"
#include "userspace/base/status_macros.h"
#include "userspace/query/load/parse_time.h"

namespace cairn {
namespace {

absl::StatusOr<int64_t> ParseBound(const char* flag, const std::string& text,
                                   absl::Time now) {
  const auto time = ParseMoment(text, now, absl::LocalTimeZone());
  if (time) return absl::ToUnixNanos(*time);
  return UsageError(
      absl::StrCat(flag, " '", text,
                   "' is not a time; write it like 03:10, '2026-01-31 03:10', "
                   "2026-01-31T03:10:00Z, 10m or '2 hours ago'"));
}

// "1.5", "1.5s" or "2m".
std::optional<absl::Duration> ParseOffset(const std::string& text) {
  double seconds = 0;
  absl::Duration offset;
  if (absl::SimpleAtod(text, &seconds)) {
    return seconds >= 0 ? std::optional(absl::Seconds(seconds)) : std::nullopt;
  }
  if (text.starts_with('-') || !absl::ParseDuration(text, &offset))
    return std::nullopt;
  return offset;
}

std::optional<absl::Time> ParseClockTime(const std::string& text,
                                         const Coverage& recorded,
                                         std::optional<absl::Time> after) {
  const absl::TimeZone zone = absl::LocalTimeZone();
  if (!IsTimeOfDay(text)) return ParseMoment(text, absl::Now(), zone);
  const absl::Duration day = absl::Hours(24);
  const absl::Time start = absl::FromUnixNanos(recorded.start_unix_ns);
  const absl::Time end =
      std::max(start, absl::FromUnixNanos(recorded.end_unix_ns));
  if (after) {
    const std::optional<absl::Time> next =
        ParseMoment(text, *after + day - absl::Nanoseconds(1), zone);
    // If only the earlier one was recorded, the bounds were typed in reverse.
    const bool is_reversed =
        next && *next > end && *next - day >= start && end - start < day;
    return is_reversed ? *next - day : next;
  }
  // The hours of a day that were not recorded are split between both sides.
  return ParseMoment(
      text, end + std::max(day - (end - start), absl::ZeroDuration()) / 2,
      zone);
}

std::string SpellLocalTime(int64_t unix_ns) {
  return absl::FormatTime("%F %T %Z", absl::FromUnixNanos(unix_ns),
                          absl::LocalTimeZone());
}

}  // namespace

absl::StatusOr<WallPeriod> WallPeriod::Parse(
    const std::optional<std::string>& since,
    const std::optional<std::string>& until) {
  WallPeriod period;
  absl::Time now = absl::Now();
  if (since) {
    ASSIGN_OR_RETURN(period.since, ParseBound("--since", *since, now));
    // A time of day that ends the period is the first such after its start.
    if (until && IsTimeOfDay(*until)) {
      now = absl::FromUnixNanos(period.since) + absl::Hours(24) -
            absl::Nanoseconds(1);
    }
  }
  if (until) {
    ASSIGN_OR_RETURN(period.until, ParseBound("--until", *until, now));
  }
  if (period.since > period.until) {
    return UsageError("--since is later than --until");
  }
  return period;
}

bool WallPeriod::Meets(int64_t start, int64_t duration) const {
  return start <= until && (start >= since || since - start < duration);
}

std::string WallPeriod::ToString() const {
  if (until == INT64_MAX) return "since " + SpellLocalTime(since);
  if (since == INT64_MIN) return "until " + SpellLocalTime(until);
  return "between " + SpellLocalTime(since) + " and " + SpellLocalTime(until);
}

absl::StatusOr<SampleWindow> SampleWindow::Parse(
    const std::optional<std::string>& from,
    const std::optional<std::string>& to, const Coverage& recorded) {
  SampleWindow window;
  std::optional<absl::Time> from_clock;
  const absl::Time start = absl::FromUnixNanos(recorded.start_unix_ns);
  const auto parse = [&](const char* flag,
                         const std::string& text) -> absl::StatusOr<int64_t> {
    if (const std::optional<absl::Duration> offset = ParseOffset(text)) {
      return absl::ToInt64Nanoseconds(*offset);
    }
    const std::optional<absl::Time> time =
        ParseClockTime(text, recorded, from_clock);
    if (!time) {
      return UsageError(absl::StrCat(
          flag, ": '", text,
          "' is not a number of seconds since the profile's start, nor a time "
          "like 03:10:05, '2026-01-31 03:10' or '10m ago'"));
    }
    window.has_clock_time = true;
    from_clock = time;
    return absl::ToInt64Nanoseconds(*time - start);
  };
  if (from) {
    ASSIGN_OR_RETURN(window.from, parse("--from", *from));
  }
  if (to) {
    ASSIGN_OR_RETURN(window.to, parse("--to", *to));
  }
  if ((from || !window.has_clock_time) && window.from >= window.to) {
    return UsageError("--to must be after --from");
  }
  window.from = std::max<int64_t>(0, window.from);
  return window;
}

bool SampleWindow::Fit(Sample& sample) const {
  const int64_t begin = std::max(sample.time_ns, from);
  if (begin >= to) return false;
  const uint64_t missed = begin - static_cast<uint64_t>(sample.time_ns);
  if (IsWait(sample.kind)) {
    // A sample of several waits stands for that many of the mean length.
    const uint64_t waits = std::max<uint64_t>(1, sample.count);
    const uint64_t length = sample.weight / waits;
    if (missed > 0 && missed >= length) return false;
    const uint64_t inside = std::min<uint64_t>(length - missed, to - begin);
    if (inside < length) sample.weight = inside * waits;
  } else if (missed > 0) {
    return false;
  }
  sample.time_ns = begin - from;
  return true;
}

void SampleWindow::Fit(ProfileInfo& info) const {
  const int64_t skipped = std::min(from, info.duration_ns);
  if (info.start_unix_ns != 0) {
    info.start_unix_ns += std::min(skipped, INT64_MAX - info.start_unix_ns);
  }
  info.duration_ns = std::min(to, info.duration_ns) - skipped;
}

}  // namespace cairn
