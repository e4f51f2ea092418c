#ifndef CAIRN_USERSPACE_MODULES_JIT_JIT_MODULES_H_
#define CAIRN_USERSPACE_MODULES_JIT_JIT_MODULES_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "userspace/modules/binary.h"
#include "userspace/modules/directory_cache.h"
#include "userspace/modules/mapped_file_opener.h"

namespace cairn {

// Makes the module for each process's anonymous code, and keeps within reach
// the files that will name it: the process's own perf map and jitdump, and
// those of the processes that it was forked from. Every `tid` is a thread of
// the process concerned. Not thread-safe.
class JitModules {
 public:
  // What /proc shows may have come with a fork. What is mapped later has not.
  enum class Seen { kInProc, kAsMapped };

  JitModules(Host host, MappedFileOpener& opener, size_t folder_budget)
      : host_(host), opener_(opener), folders_(folder_budget) {}

  // `start_ns` is the time of its fork or exec. If that is 0 and there is no
  // `fork`, /proc is asked whom it was forked from.
  std::shared_ptr<Binary> Make(uint32_t pid, uint32_t tid, int64_t start_ns,
                               std::shared_ptr<const JitFork> fork);

  void AddDump(Binary& jit, const MappedFile& dump, uint32_t tid, Seen seen);

  // What the child inherits; null if nothing has been reported so far.
  std::shared_ptr<const JitFork> NoteFork(Binary& parent, uint32_t child_pid,
                                          int64_t time_ns);

 private:
  JitProcess Describe(uint32_t pid, uint32_t tid);
  std::shared_ptr<const JitFork> FindForkInProc(uint32_t pid, int most_levels);

  Host host_;
  MappedFileOpener& opener_;
  DirectoryCache folders_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_MODULES_JIT_JIT_MODULES_H_
