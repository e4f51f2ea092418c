#ifndef CAIRN_USERSPACE_MODULES_MODULE_ORIGIN_H_
#define CAIRN_USERSPACE_MODULES_MODULE_ORIGIN_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "userspace/base/unique_fd.h"

namespace cairn {

inline constexpr char kSystemDebugDir[] = "/usr/lib/debug";

// The process that a ModuleKind::kJit module belongs to.
struct JitProcess {
  uint32_t own_pid = 0;  // In its own PID namespace, as in its map's name.
  uint32_t uid = 0;
  int64_t start_unix_ns = 0;  // An older map is another process's.
  SharedFd tmp;   // Its /tmp, which stays open after its mounts are gone.
  SharedFd dump;  // The jitdump file that it mapped, if any.
};

// What the recorder kept within reach of a module, even though its process may
// be gone. Any part may be missing.
struct ModuleOrigin {
  SharedFd file;  // The very file that was mapped.
  SharedFd root;  // The root folder of a process that mapped it.
  JitProcess jit;
  // Folders in a container that may hold its debug files, by path. What is
  // mounted below `root` cannot be reached from there once the container ends.
  std::vector<std::pair<std::string, SharedFd>> debug_folders;
};

// Indexed by ModuleId.
using ModuleOrigins = std::vector<ModuleOrigin>;

}  // namespace cairn

#endif  // CAIRN_USERSPACE_MODULES_MODULE_ORIGIN_H_
