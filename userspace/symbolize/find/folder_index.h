#ifndef CAIRN_USERSPACE_SYMBOLIZE_FIND_FOLDER_INDEX_H_
#define CAIRN_USERSPACE_SYMBOLIZE_FIND_FOLDER_INDEX_H_

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "userspace/elf/file_memo.h"
#include "userspace/profile/module.h"

namespace cairn {

// An index of the ELF files under some folders, whatever they are called, by
// build ID and by file name. The constructor walks the folders and reads each
// file's headers. It keeps only paths, and no descriptors. What it returns are
// candidates, for the caller to check.
class FolderIndex {
 public:
  explicit FolderIndex(const std::vector<std::string>& folders);

  std::vector<std::string> WithBuildId(const BuildId& id) const;
  std::vector<std::string> WithName(const std::string& basename) const;
  std::vector<std::string> DwarfPackages() const { return packages_; }

  // Whether a folder has gained or lost a file since, or a file that may have
  // been half written has changed.
  bool IsOutdated() const;

 private:
  void Add(const std::string& path);

  std::map<std::string, std::vector<std::string>> by_build_id_;
  std::map<std::string, std::vector<std::string>> by_name_;
  std::vector<std::string> packages_;
  std::vector<std::pair<std::string, FileStamp>> watched_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_FIND_FOLDER_INDEX_H_
