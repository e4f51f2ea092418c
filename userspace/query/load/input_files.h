#ifndef CAIRN_USERSPACE_QUERY_LOAD_INPUT_FILES_H_
#define CAIRN_USERSPACE_QUERY_LOAD_INPUT_FILES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace cairn {

struct InputFile {
  std::string path;  // "-" is standard input.
  bool from_folder = false;

  // For messages.
  std::string name() const { return path == "-" ? "standard input" : path; }
};

// FILE arguments, with each folder replaced by the profiles in it, by name.
absl::StatusOr<std::vector<InputFile>> ListInputFiles(
    const std::vector<std::string>& arguments);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_LOAD_INPUT_FILES_H_
