#ifndef CAIRN_USERSPACE_SYMBOLIZE_FIND_MODULE_FILES_H_
#define CAIRN_USERSPACE_SYMBOLIZE_FIND_MODULE_FILES_H_

#include <memory>
#include <string>

#include "userspace/base/unique_fd.h"
#include "userspace/elf/elf_file.h"
#include "userspace/elf/file_memo.h"
#include "userspace/profile/fingerprint.h"

namespace cairn {

struct FoundFile {
  std::shared_ptr<ElfFile> elf;  // Null if nothing was found.
  std::string path;
  SharedFd root;  // What `path`, and any path in the file, is inside; or null.

  explicit operator bool() const { return elf != nullptr; }
};

// What there is of a module. A file is here only if it is of that very build.
struct ModuleFiles {
  FoundFile binary;
  FoundFile debug;      // The binary again, if it has DWARF of its own.
  FoundFile alternate;  // The dwz file that `debug` refers to.
  // Why a file that looked like the right one was passed over, if one was.
  std::string rejection;
  // Why code that these files do not name has no name.
  Problem problem = Problem::kNoSymbol;
  // The module's, with what these files add to it.
  Fingerprint fingerprint;
};

// Zeros for a file that is not there.
struct FileStamps {
  FileStamp binary;
  FileStamp debug;
  FileStamp alternate;

  bool operator==(const FileStamps&) const = default;
};

inline FileStamps StampsOf(const ModuleFiles& files) {
  const auto stamp_of = [](const FoundFile& file) {
    struct stat status{};
    if (file) fstat(file.elf->fd()->get(), &status);
    return StampOf(status);
  };
  return {stamp_of(files.binary), stamp_of(files.debug),
          stamp_of(files.alternate)};
}

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_FIND_MODULE_FILES_H_
