#ifndef CAIRN_USERSPACE_QUERY_ANNOTATE_SOURCE_READER_H_
#define CAIRN_USERSPACE_QUERY_ANNOTATE_SOURCE_READER_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/query/annotate/source_text.h"

namespace cairn {

struct SourceFile {
  std::string path;  // Where it was found.
  int64_t modified_unix_ns = 0;
  SourceText text;
};

// Finds and reads the source files that a profile names for one module.
//
// A source folder stands for a folder of the recorded paths, wherever that tree
// was. The first file that is found in it settles which one. Otherwise a
// project's src/lib.rs would pass for that of every library inlined into it.
//
// The profile, and the program that was profiled, can name any file, and root
// may be asking. So files that look private are refused; docs/annotate.md has
// the rule.
class SourceReader {
 public:
  // A relative path counts from the current folder, and from `binary_dir` if
  // that is not empty.
  SourceReader(const std::vector<std::string>& source_dirs,
               std::string binary_dir);

  // From the source folders, or else from `path` itself. An error says which
  // file, why, and what to do.
  absl::StatusOr<SourceFile> Read(const std::string& path);

 private:
  struct Tree {
    std::filesystem::path dir;
    std::optional<std::filesystem::path> stands_for;
  };
  struct Candidate {
    std::filesystem::path path;
    Tree* tree = nullptr;            // That it is in, if any.
    std::filesystem::path left_off;  // The start of the recorded path.
  };

  std::vector<Candidate> CandidatesFor(const std::filesystem::path& path);

  std::vector<Tree> trees_;
  std::string binary_dir_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_ANNOTATE_SOURCE_READER_H_
