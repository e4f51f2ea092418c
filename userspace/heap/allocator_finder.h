#ifndef CAIRN_USERSPACE_HEAP_ALLOCATOR_FINDER_H_
#define CAIRN_USERSPACE_HEAP_ALLOCATOR_FINDER_H_

#include <array>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "userspace/base/errors.h"
#include "userspace/capture/capture.h"
#include "userspace/modules/mapped_file_opener.h"

namespace cairn {

// Sets the heap's probes in each file of a target that needs them.
//
// That should happen before the file's code runs. So the probes also hold a
// thread when it has loaded libraries, and before it runs a program, until
// Update has looked at those files. A file that comes in any other way is found
// a few milliseconds late. Each is examined once. Not thread-safe.
class AllocatorFinder {
 public:
  AllocatorFinder(Capture& capture, WarningSink warn)
      : capture_(capture), warn_(std::move(warn)) {}

  // For a command that is about to be launched.
  void ExpectCommand(const std::string& name);
  // Call it before the start, and after each poll.
  void Update();

 private:
  void ExamineProcess(uint32_t pid);
  // With its interpreter. `path` is as thread `tid` would give it to execve.
  void ExamineProgram(uint32_t tid, std::string path);
  void ExamineFile(const SharedFd& file, const std::string& path);

  Capture& capture_;
  WarningSink warn_;
  MappedFileOpener opener_{ProcView::System(), /*root_budget=*/4};
  // Both by device and inode: with the path, and with the time of change.
  absl::flat_hash_set<std::tuple<uint64_t, uint64_t, std::string>>
      seen_mappings_;
  absl::flat_hash_set<std::array<uint64_t, 4>> examined_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_HEAP_ALLOCATOR_FINDER_H_
