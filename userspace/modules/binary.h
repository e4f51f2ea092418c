#ifndef CAIRN_USERSPACE_MODULES_BINARY_H_
#define CAIRN_USERSPACE_MODULES_BINARY_H_

#include <cstdint>
#include <future>
#include <memory>
#include <string>

#include "userspace/base/strong_int.h"
#include "userspace/elf/file_memo.h"
#include "userspace/modules/module_origin.h"
#include "userspace/profile/module.h"

namespace cairn {

// A module while it is being recorded, shared by all that map a file with the
// same build ID, fingerprint and unwind tables.
struct Binary {
  // With the true build ID, for which it may wait.
  Module Identified() const {
    Module identified = module;
    if (coming_id.valid()) identified.build_id = coming_id.get();
    return identified;
  }

  Module module;
  // If valid, another thread hashes the file, and `module` has a stand-in ID.
  std::shared_future<BuildId> coming_id;
  ModuleOrigin origin;
  FileStamp stamp;  // Of origin.file, when it was identified.
  bool has_sections = false;
  bool was_sampled = false;
  int64_t last_used_ns = 0;
};

// A file as one mapping showed it.
struct MappedFile {
  std::string path;
  uint64_t inode = 0;
  uint64_t device = 0;
  uint64_t generation = 0;  // Of the inode; 0 if not known.
  RuntimeAddress start;
  RuntimeAddress end;
  int64_t seen_unix_ns = 0;
  // Null until BinaryStore has looked. Its kind is kJit if the file is not ELF.
  std::shared_ptr<Binary> binary;
  // Whether it stands for memory into which the process copied its code.
  bool is_copied = false;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_MODULES_BINARY_H_
