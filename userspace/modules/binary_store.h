#ifndef CAIRN_USERSPACE_MODULES_BINARY_STORE_H_
#define CAIRN_USERSPACE_MODULES_BINARY_STORE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "userspace/elf/elf_file.h"
#include "userspace/modules/binary.h"
#include "userspace/modules/jit/jit_modules.h"
#include "userspace/modules/mapped_file_opener.h"

namespace cairn {

// The executables and libraries that recorded processes have mapped.
//
// Many processes map the same file, and containers have copies of it, so the
// store reads a file's identity once and hands all of them one Binary. It keeps
// the file open, since it may be deleted before its frames are unwound or
// named. Descriptors are limited, so the least useful files are closed and
// opened again on demand. Every `tid` is a thread of the process concerned. Not
// thread-safe.
class BinaryStore {
 public:
  explicit BinaryStore(size_t descriptor_budget, Host host = {});

  Host host() const { return host_; }

  // Sets file.binary. One that cannot be opened has only its path, and why.
  void Resolve(MappedFile& file, uint32_t tid);

  // A resolved file's content, opened again if need be; or null.
  SharedFd Content(const MappedFile& file, uint32_t tid);

  JitModules& jit() { return jit_; }

  // Lets go of binaries that nobody has mapped for a while.
  void Sweep();

 private:
  // With the inode's time of change, which no copying can preserve.
  using FileVersion = std::pair<FileStamp, int64_t>;
  // A device, an inode and its generation, as the kernel reports a mapping.
  using ReportedInode = std::array<uint64_t, 3>;
  // A build ID, Module::traits() and a hash of the unwind tables.
  using Identity =
      std::tuple<BuildIdKind, std::string, std::array<uint64_t, 7>, uint64_t>;

  std::shared_ptr<Binary> FindHeld(const MappedFile& file);
  std::shared_ptr<Binary> FindMapped(const MappedFile& file, uint32_t tid);
  std::shared_ptr<Binary> Open(const MappedFile& file, uint32_t tid);
  std::shared_ptr<Binary> Identify(const MappedFile& file,
                                   const ModuleOrigin& origin);
  std::shared_ptr<Binary> Intern(const ElfFile& elf, const std::string& path);
  std::shared_ptr<Binary> InternWhileHashing(const ElfFile& elf,
                                             const std::string& path);
  void Remember(const MappedFile& file, const struct stat& status,
                const SharedFd& held);
  void CloseLeastUseful();

  Host host_;
  size_t file_budget_;
  MappedFileOpener opener_;
  JitModules jit_;
  absl::flat_hash_map<Identity, std::shared_ptr<Binary>> by_identity_;
  absl::flat_hash_map<FileVersion, std::weak_ptr<Binary>> by_version_;
  absl::flat_hash_map<ReportedInode, FileVersion> by_inode_;
  absl::flat_hash_set<Binary*> open_;
  std::shared_ptr<Binary> vdso_;
  std::shared_ptr<Binary> vdso32_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_MODULES_BINARY_STORE_H_
