#ifndef CAIRN_USERSPACE_FORMATS_PPROF_WRITER_H_
#define CAIRN_USERSPACE_FORMATS_PPROF_WRITER_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "userspace/base/byte_sink.h"
#include "userspace/profile/metric.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/views/view.h"

namespace cairn {

// An uncompressed profile.proto message of `samples`, which are rows over the
// tables of `profile`, summed over time. It holds only what they use, numbered
// from 1, and valid UTF-8. Each kind of sample has its own sample types;
// `metric`, or else the first there is, becomes the default.
std::string EncodePprof(const Profile& profile,
                        absl::Span<const Sample> samples,
                        std::optional<Metric> metric = std::nullopt);

// Of all the profile's samples.
inline std::string EncodePprof(const Profile& profile,
                               std::optional<Metric> metric = std::nullopt) {
  return EncodePprof(profile, profile.samples.rows(), metric);
}

// The same, gzipped.
absl::Status WritePprof(const Profile& profile, const View& view,
                        ByteSink& sink);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_PPROF_WRITER_H_
