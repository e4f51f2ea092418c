#ifndef CAIRN_USERSPACE_SYMBOLIZE_FIND_DEBUGINFOD_H_
#define CAIRN_USERSPACE_SYMBOLIZE_FIND_DEBUGINFOD_H_

#include <cstdint>
#include <optional>
#include <string>

#include "userspace/base/errors.h"
#include "userspace/profile/module.h"

struct debuginfod_client;

namespace cairn {

// Fetches files from the servers in DEBUGINFOD_URLS. Without that variable it
// does nothing, and libdebuginfod, which brings libcurl, is never loaded. The
// library keeps the cache of downloads, and gives up on a server after
// DEBUGINFOD_TIMEOUT. This class only remembers that one has failed.
class Debuginfod {
 public:
  enum class Part { kDebugInfo, kExecutable };

  Debuginfod(WarningSink warn, WarningSink progress);
  Debuginfod(const Debuginfod&) = delete;
  Debuginfod& operator=(const Debuginfod&) = delete;
  ~Debuginfod();

  // The file's path in the client's cache; the caller checks what it holds.
  // After a server has failed, none is asked for a while.
  std::optional<std::string> Fetch(const BuildId& id, Part part,
                                   const std::string& for_whom);

 private:
  struct Download;

  static int OnProgress(debuginfod_client* client, long done, long total);
  void Pause(const std::string& cause);

  WarningSink warn_;
  WarningSink progress_;
  debuginfod_client* client_ = nullptr;
  int64_t paused_until_ns_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_FIND_DEBUGINFOD_H_
