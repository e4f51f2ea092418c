#ifndef CAIRN_USERSPACE_FORMATS_PERF_SCRIPT_READER_H_
#define CAIRN_USERSPACE_FORMATS_PERF_SCRIPT_READER_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "userspace/base/errors.h"
#include "userspace/formats/byte_source.h"
#include "userspace/formats/raw/reader.h"
#include "userspace/profile/profile.h"

namespace cairn {

// Whether text that begins with these lines is what `perf script` prints.
bool LooksLikePerfScript(absl::string_view head);

// Times count from the first sample. Lines that belong to no sample are skipped
// with a warning. An error names its line.
absl::StatusOr<Profile> ReadPerfScript(ByteSource& source,
                                       const SampleHook& hook = nullptr,
                                       const Messages& messages = {});

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_PERF_SCRIPT_READER_H_
