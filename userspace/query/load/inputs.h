#ifndef CAIRN_USERSPACE_QUERY_LOAD_INPUTS_H_
#define CAIRN_USERSPACE_QUERY_LOAD_INPUTS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "userspace/base/errors.h"
#include "userspace/base/in_order.h"
#include "userspace/formats/profile_reader.h"
#include "userspace/profile/coarse_times.h"
#include "userspace/profile/profile.h"
#include "userspace/query/load/coverage.h"

namespace cairn {

struct InputOptions {
  Messages messages;

  // Which files: those whose recordings reach into this period.
  std::optional<std::string> since;
  std::optional<std::string> until;
  // Which samples, in seconds from the earliest start or by the clock. The
  // profile's start and duration become those of this window, and waits are cut
  // to fit it.
  std::optional<std::string> from;
  std::optional<std::string> to;
  // If there are any, frames without a name are looked up.
  std::vector<std::string> debug_dirs;
  // Not even those of a file that was cut short: the caller names them.
  bool leave_unnamed = false;
  // Samples are summed as they are read, as far as this allows.
  SampleTimes times = SampleTimes::kNone;

  // For a profile that will be stored: threads merge by name, and an input that
  // was cut within a chunk is bad, since no warning would stay with the sum.
  bool merging = false;
  // A bad input gets a warning and is left out.
  bool skip_bad = false;

  // The most that may read files. The result does not depend on it.
  size_t threads = UsableCpus();
};

struct Inputs {
  Profile profile;
  Coverage coverage;
  size_t files = 0;    // That were summed.
  size_t skipped = 0;  // As bad.
  // Of the last file.
  InputFormat format = InputFormat::kRaw;
  uint32_t raw_version = 0;  // 0 for other formats.
  bool cut_short = false;    // Of any.
};

// A mistyped --debug-dir would otherwise pass for a lack of debug files.
absl::Status CheckDebugDirs(const std::vector<std::string>& dirs);

// The sum of FILE arguments: raw profiles, files of other tools, folders of
// those, and "-". An error names its file.
absl::StatusOr<Inputs> ReadInputs(const std::vector<std::string>& arguments,
                                  const InputOptions& options);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_LOAD_INPUTS_H_
