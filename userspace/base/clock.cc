#include "userspace/base/clock.h"

#include <sys/stat.h>

#include <fstream>

namespace cairn {

int64_t MonotonicOffsetOf(const std::string& proc_folder) {
  constexpr ino_t kInitialTimeNamespace = 0xeffffffa;
  // The file is about the namespace for children, which is another only after
  // the process has called unshare.
  struct stat own{};
  if (stat((proc_folder + "/ns/time").c_str(), &own) == 0 &&
      own.st_ino == kInitialTimeNamespace) {
    return 0;
  }
  std::string clock;
  int64_t seconds = 0;
  int64_t nanos = 0;
  std::ifstream(proc_folder + "/timens_offsets") >> clock >> seconds >> nanos;
  return clock == "monotonic" ? seconds * kNanosPerSecond + nanos : 0;
}

int64_t ReadClock(clockid_t clock) {
  static const int64_t offset_ns = MonotonicOffsetOf("/proc/self");
  timespec now{};
  clock_gettime(clock, &now);
  return ToNanos(now) - (clock == CLOCK_MONOTONIC ? offset_ns : 0);
}

}  // namespace cairn
