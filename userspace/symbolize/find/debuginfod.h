#ifndef CAIRN_USERSPACE_SYMBOLIZE_FIND_DEBUGINFOD_H_
#define CAIRN_USERSPACE_SYMBOLIZE_FIND_DEBUGINFOD_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "userspace/base/errors.h"
#include "userspace/net/downloader.h"
#include "userspace/profile/module.h"
#include "userspace/symbolize/find/debuginfod_cache.h"

namespace cairn {

// Fetches files from the servers in DEBUGINFOD_URLS, and obeys the other
// variables of elfutils' client, which cannot be linked statically. Without
// DEBUGINFOD_URLS it does nothing. A server that fails costs one warning, and
// is not asked again for a while. Fetch blocks. Not thread-safe.
class Debuginfod {
 public:
  enum class Part { kDebugInfo, kExecutable };

  Debuginfod(WarningSink warn, WarningSink progress);

  // The file's path in the cache; the caller checks what it holds.
  std::optional<std::string> Fetch(const BuildId& id, Part part,
                                   const std::string& for_whom);

 private:
  struct Server {
    std::string url;
    int64_t paused_until_ns = 0;
  };

  // Whether `entry` is in the cache now. An error is the cache's own.
  absl::StatusOr<bool> Download(const DebuginfodCache& cache,
                                const std::string& entry,
                                const std::string& for_whom);
  std::vector<absl::Status> Ask(const std::vector<Server*>& servers,
                                const std::string& entry, int fd,
                                const std::string& for_whom);
  // Warns, and returns when to try again.
  int64_t Pause(const absl::Status& cause, const char* variable);

  WarningSink warn_;
  WarningSink progress_;
  std::vector<Server> servers_;
  int64_t cache_paused_until_ns_ = 0;
  std::optional<Downloader> downloader_;  // Made on first use.
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_FIND_DEBUGINFOD_H_
