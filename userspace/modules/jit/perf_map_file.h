#ifndef CAIRN_USERSPACE_MODULES_JIT_PERF_MAP_FILE_H_
#define CAIRN_USERSPACE_MODULES_JIT_PERF_MAP_FILE_H_

// Finding /tmp/perf-PID.map, and telling how far such a file has been written.

#include <cstdint>
#include <string>

#include "userspace/base/clock.h"
#include "userspace/base/errors.h"
#include "userspace/base/unique_fd.h"
#include "userspace/modules/module_origin.h"

namespace cairn {

// Invalid if there is no map that this process can have written.
UniqueFd OpenPerfMap(const JitProcess& process, const WarningSink& warn);

// A moment on the monotonic clock by which the file was as it is now.
int64_t WrittenByNanos(int fd, const Clock& clock = Clock::System());

// A few bytes that end at `end`. If they change, the file was written anew.
std::string BytesBefore(int fd, uint64_t end);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_MODULES_JIT_PERF_MAP_FILE_H_
