#ifndef CAIRN_USERSPACE_MODULES_BINARY_H_
#define CAIRN_USERSPACE_MODULES_BINARY_H_

#include <sys/stat.h>

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>

#include "userspace/base/clock.h"
#include "userspace/base/strong_int.h"
#include "userspace/modules/module_origin.h"
#include "userspace/profile/module.h"

namespace cairn {

// Changes when a file is replaced or rewritten, but not when it is renamed or
// deleted.
using FileStamp = std::tuple<dev_t, ino_t, off_t, int64_t>;

inline FileStamp StampOf(const struct stat& status) {
  return {status.st_dev, status.st_ino, status.st_size,
          ToNanos(status.st_mtim)};
}

// A module while it is being recorded, shared by all that map it.
struct Binary {
  Module module;
  ModuleOrigin origin;
  FileStamp stamp;           // Of origin.file, when it was identified.
  bool has_symbols = false;  // Whether that file is known to have a .symtab.
  bool was_sampled = false;
  int64_t last_used_ns = 0;
};

// A file as one mapping showed it.
struct MappedFile {
  std::string path;
  // One of these two is known.
  uint64_t inode = 0;
  std::string build_id;
  RuntimeAddress start;
  RuntimeAddress end;
  int64_t seen_unix_ns = 0;
  // Null until BinaryStore has looked. Its kind is kJit if the file is not ELF.
  std::shared_ptr<Binary> binary;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_MODULES_BINARY_H_
