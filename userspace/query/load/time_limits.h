#ifndef CAIRN_USERSPACE_QUERY_LOAD_TIME_LIMITS_H_
#define CAIRN_USERSPACE_QUERY_LOAD_TIME_LIMITS_H_

// What --since, --until, --from and --to select.

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "userspace/profile/profile.h"
#include "userspace/query/load/coverage.h"

namespace cairn {

// In nanoseconds since 1970.
struct WallPeriod {
  static absl::StatusOr<WallPeriod> Parse(
      const std::optional<std::string>& since,
      const std::optional<std::string>& until);

  bool is_bounded() const { return since > INT64_MIN || until < INT64_MAX; }
  bool Meets(int64_t start, int64_t duration) const;
  // "between A and B", "since A" or "until B", in local time.
  std::string ToString() const;

  int64_t since = INT64_MIN;
  int64_t until = INT64_MAX;
};

// In nanoseconds since a profile's start.
struct SampleWindow {
  // Each bound is a length of time from the start of `recorded`, or a clock
  // time. One without a date is taken from the last day that has it in
  // `recorded`, or else from the nearest.
  static absl::StatusOr<SampleWindow> Parse(
      const std::optional<std::string>& from,
      const std::optional<std::string>& to, const Coverage& recorded);

  bool is_bounded() const { return from > 0 || to < INT64_MAX; }
  // Whether any of a timed sample is inside. It cuts a wait to that part, and
  // counts the time from the window's start.
  bool Fit(Sample& sample) const;
  void Fit(ProfileInfo& info) const;

  int64_t from = 0;
  int64_t to = INT64_MAX;
  bool has_clock_time = false;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_LOAD_TIME_LIMITS_H_
