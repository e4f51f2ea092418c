#ifndef CAIRN_USERSPACE_QUERY_ANNOTATE_SOURCE_FILES_H_
#define CAIRN_USERSPACE_QUERY_ANNOTATE_SOURCE_FILES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "userspace/base/errors.h"
#include "userspace/profile/profile.h"
#include "userspace/query/annotate/source_reader.h"
#include "userspace/symbolize/find/debug_finder.h"

namespace cairn {

// The source files of a profile's code. Each is read once. It notes those that
// are missing, or may have changed since the code was built, and reports them
// together: inlined code can come from dozens of files.
class SourceFiles {
 public:
  // `profile` outlives this. Binaries are sought in `debug_dirs` for their age.
  SourceFiles(const Profile& profile, std::vector<std::string> source_dirs,
              std::vector<std::string> debug_dirs);

  // The path of the source that `function` has under the name `file`.
  std::string PathOf(ModuleId module, absl::string_view function,
                     absl::string_view file) const;
  // Null if it cannot be shown.
  const SourceFile* Find(ModuleId module, const std::string& path);
  // The text of a line that has code. Empty if it cannot be shown.
  std::string LineOfCode(ModuleId module, const std::string& path,
                         uint32_t number);

  // One warning for each sort of trouble, about the first file that had it.
  void Report(const WarningSink& warn) const;

 private:
  enum class Trouble { kMissing, kRefused, kNewer, kTooShort };
  // What is known of one module.
  struct Origin {
    std::string binary;  // Empty if its file is not here.
    int64_t built_unix_ns = 0;
    SourceReader reader;
  };
  struct Troubled {
    std::string first_message;
    std::set<std::string> paths;
  };

  Origin& OriginOf(ModuleId module);
  void CheckAge(const SourceFile& file, const Origin& origin);
  void Note(Trouble trouble, const std::string& path, std::string message);

  const Profile& profile_;
  std::vector<std::string> source_dirs_;
  DebugFinder finder_;
  std::map<ModuleId, Origin> origins_;
  std::map<std::pair<ModuleId, std::string>, std::optional<SourceFile>> files_;
  std::map<Trouble, Troubled> troubles_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_ANNOTATE_SOURCE_FILES_H_
