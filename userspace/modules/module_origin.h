#ifndef CAIRN_USERSPACE_MODULES_MODULE_ORIGIN_H_
#define CAIRN_USERSPACE_MODULES_MODULE_ORIGIN_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "userspace/base/unique_fd.h"

namespace cairn {

inline constexpr char kSystemDebugDir[] = "/usr/lib/debug";

struct JitFork;

// The process that a ModuleKind::kJit module belongs to.
struct JitProcess {
  bool is_out_of_reach() const { return !tmp && !outer_tmp && !dump && !fork; }

  uint32_t own_pid = 0;  // In its own PID namespace, as in its map's name.
  uint32_t uid = 0;
  int64_t start_unix_ns = 0;  // An older map is another process's.
  SharedFd tmp;   // Its /tmp, which stays open after its mounts are gone.
  SharedFd dump;  // The jitdump file that it mapped, if any.
  // Our /tmp, if that was its own until it called chroot.
  SharedFd outer_tmp;
  uint32_t pid = 0;             // In our PID namespace.
  int64_t clock_offset_ns = 0;  // Of its time namespace, and so of its jitdump.
  // Null unless it began with a copy of another process's JIT code.
  std::shared_ptr<const JitFork> fork;
};

// A parent at the moment of a fork. What it compiles later is not its child's.
struct JitFork {
  JitProcess parent;
  int64_t time_ns = 0;  // On the monotonic clock.
  // Its perf map as we found it then: the size, the last bytes, by which to
  // notice that it was written anew, and a moment by which it was written.
  uint64_t map_size = 0;
  std::string map_tail;
  int64_t map_written_ns = 0;
};

// What the recorder kept within reach of a module, even though its process may
// be gone. Any part may be missing.
struct ModuleOrigin {
  SharedFd file;     // The very file that was mapped.
  SharedFd root;     // The root folder of a process that mapped it.
  std::string path;  // Of `file` inside `root`.
  JitProcess jit;
  // Folders in a container that may hold its debug files, by path. What is
  // mounted below `root` cannot be reached from there once the container ends.
  std::vector<std::pair<std::string, SharedFd>> debug_folders;
  // Sampled files that have more symbols and may be of the same build, by path.
  std::vector<std::pair<std::string, SharedFd>> unstripped_copies;
};

// Indexed by ModuleId.
using ModuleOrigins = std::vector<ModuleOrigin>;

}  // namespace cairn

#endif  // CAIRN_USERSPACE_MODULES_MODULE_ORIGIN_H_
