#ifndef CAIRN_USERSPACE_HEAP_ALLOCATOR_FINDER_H_
#define CAIRN_USERSPACE_HEAP_ALLOCATOR_FINDER_H_

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/base/errors.h"
#include "userspace/capture/capture.h"
#include "userspace/elf/elf_file.h"
#include "userspace/heap/data_mappings.h"
#include "userspace/modules/mapped_file_opener.h"
#include "userspace/process/proc_maps.h"

namespace cairn {

// Sets the heap's probes in each file of a target that needs them.
//
// That should happen before the file's code runs. So the probes also hold a
// thread when it has loaded libraries, and before it runs a program, until
// Update has looked at those files. A file that comes in any other way is found
// a few milliseconds late, with a warning. Each is examined once. Not
// thread-safe.
class AllocatorFinder {
 public:
  // Gives a stripped file's debug file, or null.
  using DebugFileSource = std::function<std::shared_ptr<ElfFile>(
      const ElfFile&, const std::string& path)>;

  // `launched_pid` is that of our child, or 0.
  AllocatorFinder(Capture& capture, uint32_t launched_pid,
                  DebugFileSource find_debug_file, WarningSink warn)
      : capture_(capture),
        launched_pid_(launched_pid),
        find_debug_file_(std::move(find_debug_file)),
        warn_(std::move(warn)) {}

  // Before the start. `command` is about to be launched, unless it is empty.
  void Prepare(const std::string& command);
  // After each poll.
  void Update();

 private:
  struct Unprobed {
    SharedFd file;
    std::string path;
    HeapSites sites;
  };

  // If so, the process is held whenever it has loaded a library.
  bool HasProbedLoader(const ProcSnapshot& snapshot) const;
  // These three add to `unprobed_`.
  void ExamineMappings(const ProcSnapshot& snapshot);
  // With its interpreter. `path` is as thread `tid` would give it to execve.
  void ExamineProgram(uint32_t tid, std::string path);
  // Returns whether it is a dynamic linker.
  bool ExamineFile(const SharedFd& file, const std::string& path);
  HeapSites SitesOf(const ElfFile& file, const std::string& path) const;
  void WarnOfLateProbes() const;
  void AddProbes();

  Capture& capture_;
  uint32_t launched_pid_;
  DebugFileSource find_debug_file_;
  WarningSink warn_;
  std::vector<Unprobed> unprobed_;
  DataMappings data_mappings_;
  MappedFileOpener opener_{ProcView::System(), /*root_budget=*/4};
  // Whether a file is a dynamic linker, by device and inode: with the path that
  // it is mapped under, and with its time of change.
  absl::flat_hash_map<std::tuple<uint64_t, uint64_t, std::string>, bool>
      mapped_;
  absl::flat_hash_map<std::array<uint64_t, 4>, bool> examined_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_HEAP_ALLOCATOR_FINDER_H_
