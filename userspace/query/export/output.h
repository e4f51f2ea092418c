#ifndef CAIRN_USERSPACE_QUERY_EXPORT_OUTPUT_H_
#define CAIRN_USERSPACE_QUERY_EXPORT_OUTPUT_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "userspace/base/byte_sink.h"
#include "userspace/base/errors.h"
#include "userspace/base/output_file.h"
#include "userspace/profile/profile.h"

namespace cairn {

// Writes a whole file, or standard output if `path` is "-".
absl::Status WriteOutput(const std::string& path,
                         absl::FunctionRef<absl::Status(ByteSink&)> write);
absl::Status WriteOutput(const std::string& path, const std::string& text);

// For an output that holds less than its inputs do.
absl::Status RefuseToReplaceInput(const std::string& path,
                                  const std::vector<std::string>& inputs);

// A whole profile's output is made before the work, so that it fails early.
absl::StatusOr<std::unique_ptr<OutputFile>> CreateProfileOutput(
    const std::string& path);
// In the format of `path`'s ending, or else as a raw profile.
absl::Status PublishProfile(const Profile& profile, const std::string& path,
                            const WarningSink& warn, OutputFile& output);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_EXPORT_OUTPUT_H_
