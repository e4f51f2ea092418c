#ifndef CAIRN_USERSPACE_FORMATS_PPROF_READER_H_
#define CAIRN_USERSPACE_FORMATS_PPROF_READER_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "userspace/base/errors.h"
#include "userspace/formats/byte_source.h"
#include "userspace/profile/profile.h"

namespace cairn {

// Both take a profile.proto message that is already decompressed.
bool LooksLikePprof(absl::string_view head);
absl::StatusOr<Profile> ReadPprof(ByteSource& source,
                                  const Messages& messages = {});

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_PPROF_READER_H_
