#ifndef CAIRN_USERSPACE_FORMATS_PPROF_SCHEMA_H_
#define CAIRN_USERSPACE_FORMATS_PPROF_SCHEMA_H_

// The field numbers of pprof's profile.proto, and the names that cairn gives to
// labels.

#include <cstdint>

#include "absl/strings/string_view.h"

namespace cairn::pprof {

struct ProfileField {
  enum : uint32_t {
    kSampleType = 1,
    kSample = 2,
    kMapping = 3,
    kLocation = 4,
    kFunction = 5,
    kString = 6,
    kDropFrames = 7,
    kKeepFrames = 8,
    kTimeNanos = 9,
    kDurationNanos = 10,
    kPeriodType = 11,
    kPeriod = 12,
    kComment = 13,
    kDefaultSampleType = 14,
    kLast = 15,
  };
};
struct ValueTypeField {
  enum : uint32_t { kType = 1, kUnit };
};
struct SampleField {
  enum : uint32_t { kLocationId = 1, kValue, kLabel };
};
struct LabelField {
  enum : uint32_t { kKey = 1, kText, kNumber };
};
struct MappingField {
  enum : uint32_t {
    kId = 1,
    kStart,
    kLimit,
    kFileOffset,
    kFile,
    kBuildId,
    kHasFunctions,
    kHasFiles,
    kHasLines,
    kHasInlineFrames,
  };
};
struct LocationField {
  enum : uint32_t { kId = 1, kMappingId, kAddress, kLine };
};
struct LineField {
  enum : uint32_t { kFunctionId = 1, kLine };
};
struct FunctionField {
  enum : uint32_t { kId = 1, kName, kSystemName, kFile, kStartLine };
};

inline constexpr absl::string_view kProcessLabel = "process";
inline constexpr absl::string_view kThreadLabel = "thread";
inline constexpr absl::string_view kPidLabel = "pid";
inline constexpr absl::string_view kTidLabel = "tid";
// Its value is the name of a wait's SampleKind.
inline constexpr absl::string_view kStateLabel = "thread_state";

}  // namespace cairn::pprof

#endif  // CAIRN_USERSPACE_FORMATS_PPROF_SCHEMA_H_
