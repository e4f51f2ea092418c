#include "userspace/modules/jit/perf_map_file.h"

#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "userspace/base/clock.h"
#include "userspace/base/file.h"

namespace cairn {
namespace {

constexpr uint64_t kComparedBytes = 256;
// A process's start and a file's time are both known only to a tick or so.
constexpr int64_t kStartSlackNs = 50 * kNanosPerMilli;

// A file's time may be behind by this much.
int64_t FileTimeLagNanos() {
  timespec tick{};
  clock_getres(CLOCK_REALTIME_COARSE, &tick);
  return ToNanos(tick);
}

int64_t WrittenUnixNanos(const struct stat& status) {
  const int64_t now = UnixNanos();
  // The owner can set any time at all.
  if (status.st_mtime < 0 || status.st_mtime > now / kNanosPerSecond)
    return now;
  return ToNanos(status.st_mtim);
}

UniqueFd OpenPerfMapIn(const SharedFd& tmp, const JitProcess& process,
                       const WarningSink& warn) {
  if (tmp == nullptr) return {};
  const std::string name = absl::StrCat("perf-", process.own_pid, ".map");
  absl::StatusOr<UniqueFd> map =
      OpenRegularFileIn(tmp->get(), name, LastLink::kRefuse);
  struct stat status{};
  if (!map.ok()) {
    if (absl::IsFailedPrecondition(map.status())) {
      warn(absl::StrCat("ignoring /tmp/", map.status().message()));
    }
  } else if (fstat(map->get(), &status) != 0 || status.st_uid != process.uid) {
    warn(absl::StrCat("ignoring /tmp/", name,
                      ", which does not belong to the process's user"));
  } else if (WrittenUnixNanos(status) + kStartSlackNs < process.start_unix_ns) {
    warn(absl::StrCat("ignoring /tmp/", name,
                      ", which is older than the process"));
  } else {
    return *std::move(map);
  }
  return {};
}

}  // namespace

UniqueFd OpenPerfMap(const JitProcess& process, const WarningSink& warn) {
  UniqueFd map = OpenPerfMapIn(process.tmp, process, warn);
  if (map.valid()) return map;
  return OpenPerfMapIn(process.outer_tmp, process, warn);
}

int64_t WrittenByNanos(int fd, const Clock& clock) {
  struct stat status{};
  if (fstat(fd, &status) != 0) return clock.Now();
  return WrittenUnixNanos(status) - clock.UnixOffset() + FileTimeLagNanos();
}

std::string BytesBefore(int fd, uint64_t end) {
  const uint64_t size = std::min(end, kComparedBytes);
  return ReadAt(fd, end - size, size);
}

}  // namespace cairn
