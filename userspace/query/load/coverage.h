#ifndef CAIRN_USERSPACE_QUERY_LOAD_COVERAGE_H_
#define CAIRN_USERSPACE_QUERY_LOAD_COVERAGE_H_

#include <cstdint>
#include <string>

namespace cairn {

// When a sum of profiles was recorded. 0 stands for not known.
struct Coverage {
  // Adds a recording. One that was merged has a length, but no known end.
  void Add(int64_t start, int64_t duration, bool has_end);
  // "2026-01-31 03:10:00 to 03:20:00 CET", in local time. It may be empty.
  std::string ToString() const;

  int64_t start_unix_ns = 0;
  int64_t end_unix_ns = 0;
  // The sum of their lengths, which leaves out gaps and counts overlaps twice.
  int64_t recorded_ns = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_LOAD_COVERAGE_H_
