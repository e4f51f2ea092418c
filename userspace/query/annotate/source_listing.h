#ifndef CAIRN_USERSPACE_QUERY_ANNOTATE_SOURCE_LISTING_H_
#define CAIRN_USERSPACE_QUERY_ANNOTATE_SOURCE_LISTING_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "userspace/profile/profile.h"
#include "userspace/query/annotate/sampled_function.h"
#include "userspace/query/annotate/share_columns.h"
#include "userspace/query/annotate/source_files.h"

namespace cairn {

// The function's lines with their shares, and then the hottest lines of the
// code that was inlined into it. Lines that are further from a sample than
// `context`, or else than a page, are left out. Without the source, the lines
// with samples are still listed. It is an error if the profile has no line of
// the function.
absl::StatusOr<std::string> ListSource(const Profile& profile,
                                       const SampledFunction& function,
                                       const ShareColumns& shares,
                                       std::optional<uint32_t> context,
                                       SourceFiles& sources);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_ANNOTATE_SOURCE_LISTING_H_
