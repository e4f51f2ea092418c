#ifndef CAIRN_USERSPACE_SYMBOLIZE_DEBUG_FINDER_H_
#define CAIRN_USERSPACE_SYMBOLIZE_DEBUG_FINDER_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "userspace/base/errors.h"
#include "userspace/elf/elf_file.h"
#include "userspace/modules/module_origin.h"
#include "userspace/symbolize/debuginfod.h"
#include "userspace/symbolize/folder_index.h"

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
};

// Finds binaries and debug files by build ID. Not thread-safe.
class DebugFinder {
 public:
  DebugFinder(std::vector<std::string> debug_dirs, WarningSink warn,
              WarningSink progress);

  ModuleFiles Find(const Module& module, const ModuleOrigin& origin);

  // Offers `accept` the .dwp and .dwo files that may hold a split unit of
  // `files`, until it returns true. `dwo_name` and `compilation_dir` are the
  // skeleton's.
  void FindSplitDwarf(const ModuleFiles& files, const std::string& dwo_name,
                      const std::string& compilation_dir,
                      absl::FunctionRef<bool(const FoundFile&)> accept);

 private:
  // Returns true to end the search.
  using Visitor = absl::FunctionRef<bool(FoundFile)>;

  void FindBinary(const Module& module, const ModuleOrigin& origin,
                  ModuleFiles& files);
  void FindDebugFile(const Module& module, const ModuleOrigin& origin,
                     ModuleFiles& files);
  FoundFile FindAlternate(const FoundFile& debug, const ModuleOrigin& origin);
  bool VisitByBuildId(const BuildId& id, const ModuleOrigin& origin,
                      Visitor visit);
  bool VisitByDebugLink(const Module& module, const ModuleOrigin& origin,
                        ModuleFiles& files, Visitor visit);
  bool VisitDownload(const BuildId& id, Debuginfod::Part part,
                     const std::string& for_whom, Visitor visit);
  const FolderIndex& index();

  std::vector<std::string> debug_dirs_;
  std::optional<FolderIndex> index_;
  Debuginfod debuginfod_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_DEBUG_FINDER_H_
