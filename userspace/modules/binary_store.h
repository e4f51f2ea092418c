#ifndef CAIRN_USERSPACE_MODULES_BINARY_STORE_H_
#define CAIRN_USERSPACE_MODULES_BINARY_STORE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "userspace/modules/binary.h"
#include "userspace/modules/directory_cache.h"
#include "userspace/modules/mapped_file_opener.h"

namespace cairn {

// Knows each binary once, by build ID, and keeps it readable within a budget of
// descriptors. Every `tid` is a thread of the process concerned. Not
// thread-safe.
class BinaryStore {
 public:
  explicit BinaryStore(size_t descriptor_budget);

  // Sets file.binary. One that cannot be opened keeps what identity is known.
  void Resolve(MappedFile& file, uint32_t tid);

  // A resolved file's content, opened again if need be; or null.
  SharedFd Content(const MappedFile& file, uint32_t tid);

  // The module for one process's anonymous code.
  std::shared_ptr<Binary> MakeJit(uint32_t pid, uint32_t tid);
  void AddJitDump(Binary& jit, const MappedFile& dump, uint32_t tid);

  // Lets go of binaries that nobody has mapped for a while.
  void Sweep();

 private:
  std::shared_ptr<Binary> FindKnown(const MappedFile& file, uint32_t tid);
  std::shared_ptr<Binary> Open(const MappedFile& file, uint32_t tid);
  std::shared_ptr<Binary> Identify(const MappedFile& file,
                                   const ModuleOrigin& origin);
  std::shared_ptr<Binary> Intern(Module module);
  void CloseLeastUseful();

  size_t file_budget_;
  MappedFileOpener opener_;
  DirectoryCache jit_folders_;
  absl::flat_hash_map<std::pair<BuildIdKind, std::string>,
                      std::shared_ptr<Binary>>
      by_id_;
  absl::flat_hash_map<FileStamp, std::weak_ptr<Binary>> by_stamp_;
  absl::flat_hash_set<Binary*> open_;
  std::shared_ptr<Binary> vdso_;
  std::shared_ptr<Binary> vdso32_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_MODULES_BINARY_STORE_H_
