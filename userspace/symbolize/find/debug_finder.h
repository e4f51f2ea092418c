#ifndef CAIRN_USERSPACE_SYMBOLIZE_FIND_DEBUG_FINDER_H_
#define CAIRN_USERSPACE_SYMBOLIZE_FIND_DEBUG_FINDER_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "userspace/base/errors.h"
#include "userspace/elf/elf_file.h"
#include "userspace/modules/module_origin.h"
#include "userspace/symbolize/find/candidate_files.h"
#include "userspace/symbolize/find/debuginfod.h"
#include "userspace/symbolize/find/folder_index.h"
#include "userspace/symbolize/find/module_files.h"

namespace cairn {

// Finds a module's binary and debug files, in the places that docs/symbols.md
// lists, and takes only those of the very build. It indexes the --debug-dir
// folders when it first needs them. A search may wait for a debuginfod server.
// Not thread-safe.
class DebugFinder {
 public:
  DebugFinder(std::vector<std::string> debug_dirs, WarningSink warn,
              WarningSink progress);
  // For use while sampling, which must not wait for a server.
  static DebugFinder WithoutNetwork(std::vector<std::string> debug_dirs);

  ModuleFiles Find(const Module& module, const ModuleOrigin& origin);
  // Has the --debug-dir folders indexed again if they have changed.
  void NoticeNewFiles();

  // Offers `accept` the .dwp and .dwo files that may hold a split unit of
  // `files`, until it returns true. `dwo_name` and `compilation_dir` are the
  // skeleton's.
  void FindSplitDwarf(const ModuleFiles& files, const std::string& dwo_name,
                      const std::string& compilation_dir,
                      absl::FunctionRef<bool(const FoundFile&)> accept);

 private:
  explicit DebugFinder(std::vector<std::string> debug_dirs)
      : debug_dirs_(std::move(debug_dirs)) {}

  // Returns true to end the search.
  using Visitor = absl::FunctionRef<bool(FoundFile)>;

  FoundFile FindAlternate(const FoundFile& debug, const ModuleOrigin& origin);
  bool VisitByBuildId(const BuildId& id, const ModuleOrigin& origin,
                      Visitor visit);
  // Returns why a file there was passed over, if one was.
  std::string AddByDebugLink(const Module& module, const ModuleOrigin& origin,
                             const FoundFile& binary,
                             CandidateFiles& candidates);
  bool VisitDownload(const BuildId& id, Debuginfod::Part part,
                     const std::string& for_whom, Visitor visit);
  const FolderIndex& index();

  std::vector<std::string> debug_dirs_;
  std::optional<FolderIndex> index_;
  std::optional<Debuginfod> debuginfod_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_FIND_DEBUG_FINDER_H_
