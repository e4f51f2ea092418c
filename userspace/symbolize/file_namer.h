#ifndef CAIRN_USERSPACE_SYMBOLIZE_FILE_NAMER_H_
#define CAIRN_USERSPACE_SYMBOLIZE_FILE_NAMER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "userspace/base/errors.h"
#include "userspace/symbolize/find/debug_finder.h"
#include "userspace/symbolize/module_cache.h"
#include "userspace/symbolize/symbolizer.h"

namespace cairn {

// One module's share of a call to Symbolize.
struct NamingJob {
  Profile& profile;
  Module& module;
  const ModuleOrigin& origin;
  const std::vector<FrameId>& frames;

  FileOffset OffsetOf(FrameId frame) const {
    return profile.frames[frame].lookup_offset();
  }
};

// Passes on only the first warning about that module, after `prefix`.
WarningSink WarnOnce(const WarningSink& warn, CachedModule& cached,
                     std::string prefix);

// Names a module's frames from its binary and debug files, through the cache.
// It decides when what is cached no longer holds, because a file has changed or
// a better one has been installed, and what to do without when memory is short.
// Not thread-safe.
class FileNamer {
 public:
  static constexpr uint64_t kNoLimit = UINT64_MAX;

  // Both outlive this.
  FileNamer(const SymbolizerOptions& options, ModuleCache& cache);

  // Returns why the frames that stay unnamed do so. The cache, with all that is
  // read now, stays within `most_bytes`; the profile's counters say how many
  // frames went without lines or names for that.
  Problem Name(const NamingJob& job, uint64_t most_bytes);

 private:
  void DropWhatIsOutdated(const NamingJob& job, CachedModule& cached);
  ModuleFiles Search(const NamingJob& job, CachedModule& cached);
  void Open(const NamingJob& job, CachedModule& cached, uint64_t most_bytes);
  uint64_t RoomForDwarf(CachedModule& cached, uint64_t most_bytes) const;

  const SymbolizerOptions& options_;
  ModuleCache& cache_;
  DebugFinder finder_;
  int64_t refreshed_ns_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_FILE_NAMER_H_
