#ifndef CAIRN_USERSPACE_RUNTIMES_RUNTIME_BUILDS_H_
#define CAIRN_USERSPACE_RUNTIMES_RUNTIME_BUILDS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "userspace/base/errors.h"
#include "userspace/process/process_tracker.h"
#include "userspace/runtimes/runtime.h"

namespace cairn {

// A binary's runtime, where one process has its code.
struct LoadedRuntime {
  bool Contains(RuntimeAddress code) const {
    return code >= start && code < end;
  }
  bool IsInLoop(RuntimeAddress code) const {
    return Contains(code) &&
           offset + (code - start) - build->loop_start < build->loop_size;
  }

  const Runtime* runtime = nullptr;
  std::shared_ptr<const RuntimeBuild> build;
  RuntimeAddress start;
  RuntimeAddress end;
  FileOffset offset;
  std::shared_ptr<MappedFile> file;
};

struct LoadedRuntimes {
  std::vector<LoadedRuntime> mappings;
  bool is_certain = true;  // Otherwise some of its files could not be read.
};

// Finds the runtimes among a process's binaries. It looks into each binary
// once, and warns then of a version that cairn does not know. Not thread-safe.
class RuntimeBuilds {
 public:
  RuntimeBuilds(ProcessTracker& processes, BinaryStore& binaries,
                WarningSink warn, bool walks_interpreters)
      : processes_(processes),
        binaries_(binaries),
        warn_(std::move(warn)),
        walks_interpreters_(walks_interpreters) {}

  // `tid` is one of its threads.
  LoadedRuntimes Find(Process& process, uint32_t tid);

  // Says, once, that a binary's runtime cannot be read; see RuntimeBuild.
  void Refuse(const MappedFile& file, const std::string& refusal);

  // Lets go of what belongs to binaries that are gone.
  void Sweep();

 private:
  struct Finding {
    std::weak_ptr<Binary> binary;
    const Runtime* runtime = nullptr;  // Null for most.
    std::shared_ptr<const RuntimeBuild> build;
  };

  // Null if the file cannot be read.
  const Finding* Examine(const MappedFile& file, uint32_t tid);

  ProcessTracker& processes_;
  BinaryStore& binaries_;
  WarningSink warn_;
  bool walks_interpreters_;
  absl::flat_hash_map<const Binary*, Finding> findings_;
  absl::flat_hash_set<std::string> warned_of_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RUNTIMES_RUNTIME_BUILDS_H_
