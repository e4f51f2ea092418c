#ifndef CAIRN_USERSPACE_FORMATS_FOLDED_READER_H_
#define CAIRN_USERSPACE_FORMATS_FOLDED_READER_H_

#include "absl/status/statusor.h"
#include "userspace/base/errors.h"
#include "userspace/formats/byte_source.h"
#include "userspace/profile/profile.h"

namespace cairn {

// The sample types of a file with two counts on each line.
inline constexpr char kEarlierCounts[] = "before";
inline constexpr char kLaterCounts[] = "after";

// Every name of a line, the first included, becomes a frame as it is spelled,
// so that exporting gives the same lines. An error names its line.
absl::StatusOr<Profile> ReadFolded(ByteSource& source,
                                   const Messages& messages = {});

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_FOLDED_READER_H_
