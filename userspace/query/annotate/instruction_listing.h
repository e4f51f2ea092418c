#ifndef CAIRN_USERSPACE_QUERY_ANNOTATE_INSTRUCTION_LISTING_H_
#define CAIRN_USERSPACE_QUERY_ANNOTATE_INSTRUCTION_LISTING_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "userspace/profile/profile.h"
#include "userspace/query/annotate/recorded_binary.h"
#include "userspace/query/annotate/sampled_function.h"
#include "userspace/query/annotate/share_columns.h"
#include "userspace/query/annotate/source_files.h"

namespace cairn {

// The function's instructions with their shares, and its source lines among
// them. A function can have several pieces of code, such as a cold part and
// inlined copies; those with samples are listed. With `context`, only
// instructions that near to a sample are shown.
absl::StatusOr<std::string> ListInstructions(const Profile& profile,
                                             const SampledFunction& function,
                                             const ShareColumns& shares,
                                             std::optional<uint32_t> context,
                                             RecordedBinary& binary,
                                             SourceFiles& sources);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_ANNOTATE_INSTRUCTION_LISTING_H_
