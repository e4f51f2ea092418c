#ifndef CAIRN_USERSPACE_QUERY_ANNOTATE_ANNOTATE_H_
#define CAIRN_USERSPACE_QUERY_ANNOTATE_ANNOTATE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/base/errors.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/views/view.h"

namespace cairn {

struct AnnotateOptions {
  bool instructions = false;  // In place of source lines.
  // How many rows around each one with samples, in place of the usual.
  std::optional<uint32_t> context;
  size_t most_functions = SIZE_MAX;  // Of those that share the name.
  std::vector<std::string> source_dirs;
  std::vector<std::string> debug_dirs;
  Messages messages;
};

// A listing of each function that the user means by `asked`, with the share of
// each line or instruction. Source that is missing or too new is a warning. It
// is an error if none of the functions can be listed.
absl::StatusOr<std::string> Annotate(const Profile& profile, const View& view,
                                     const std::string& asked,
                                     const AnnotateOptions& options);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_ANNOTATE_ANNOTATE_H_
