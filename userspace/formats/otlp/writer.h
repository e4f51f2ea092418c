#ifndef CAIRN_USERSPACE_FORMATS_OTLP_WRITER_H_
#define CAIRN_USERSPACE_FORMATS_OTLP_WRITER_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/types/span.h"
#include "userspace/profile/profile.h"

namespace cairn {

// CPU samples that came from one source, such as a container.
struct OtlpResource {
  std::map<std::string, std::string> attributes;
  absl::Span<const Sample> samples;
  int64_t start_unix_ns = 0;
};

// An ExportProfilesServiceRequest of opentelemetry-proto 1.10, with one
// profile. Samples are summed by stack, and their threads left out.
std::string EncodeOtlp(const Profile& profile, const OtlpResource& resource);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_FORMATS_OTLP_WRITER_H_
