#ifndef CAIRN_USERSPACE_BASE_CLOCK_H_
#define CAIRN_USERSPACE_BASE_CLOCK_H_

#include <cstdint>
#include <ctime>
#include <string>

namespace cairn {

inline constexpr int64_t kNanosPerMilli = 1'000'000;
inline constexpr int64_t kNanosPerSecond = 1'000'000'000;

inline int64_t ToNanos(const timespec& time) {
  return time.tv_sec * kNanosPerSecond + time.tv_nsec;
}

// How far a time namespace has put a process's monotonic clock ahead of the
// kernel's. `proc_folder` is such as "/proc/123".
int64_t MonotonicOffsetOf(const std::string& proc_folder);

// CLOCK_MONOTONIC is the kernel's own, by which BPF and perf stamp events,
// whatever time namespace we are in.
int64_t ReadClock(clockid_t clock);

// The clock of samples and of mapping records.
inline int64_t MonotonicNanos() { return ReadClock(CLOCK_MONOTONIC); }
inline int64_t UnixNanos() { return ReadClock(CLOCK_REALTIME); }

// The time as a recording sees it. This class reads the system's clocks, and a
// replay overrides it.
class Clock {
 public:
  static const Clock& System() {
    static const Clock* const clock = new Clock;
    return *clock;
  }
  virtual ~Clock() = default;

  virtual int64_t Read(clockid_t clock) const { return ReadClock(clock); }

  int64_t Now() const { return Read(CLOCK_MONOTONIC); }
  // What to add to a time on `clock` to count it from 1970.
  int64_t UnixOffset(clockid_t clock = CLOCK_MONOTONIC) const {
    return Read(CLOCK_REALTIME) - Read(clock);
  }
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_BASE_CLOCK_H_
