#ifndef CAIRN_USERSPACE_FORMATS_OTLP_SCHEMA_H_
#define CAIRN_USERSPACE_FORMATS_OTLP_SCHEMA_H_

// The field numbers of opentelemetry-proto 1.10's profiles. Earlier versions
// have other numbers under the same package name.

#include <cstdint>

namespace cairn::otlp {

struct RequestField {
  enum : uint32_t { kResourceProfiles = 1, kDictionary };
};
struct ResponseField {
  enum : uint32_t { kPartialSuccess = 1 };
};
struct PartialSuccessField {
  enum : uint32_t { kRejectedProfiles = 1, kMessage };
};
// google.rpc.Status, the body of an error.
struct StatusField {
  enum : uint32_t { kMessage = 2 };
};
struct ResourceProfilesField {
  enum : uint32_t { kResource = 1, kScopeProfiles };
};
struct ResourceField {
  enum : uint32_t { kAttribute = 1 };
};
// Both KeyValue, whose key is text, and KeyValueAndUnit, whose key is an index.
struct AttributeField {
  enum : uint32_t { kKey = 1, kValue };
};
struct AnyValueField {
  enum : uint32_t { kText = 1 };
};
struct ScopeProfilesField {
  enum : uint32_t { kScope = 1, kProfile };
};
struct ScopeField {
  enum : uint32_t { kName = 1 };
};
struct ProfileField {
  enum : uint32_t {
    kSampleType = 1,
    kSample,
    kTimeNanos,
    kDurationNanos,
    kPeriodType,
    kPeriod,
    kId,
  };
};
struct ValueTypeField {
  enum : uint32_t { kType = 1, kUnit };
};
struct SampleField {
  enum : uint32_t { kStack = 1, kValues = 4 };
};
struct DictionaryField {
  enum : uint32_t {
    kMapping = 1,
    kLocation,
    kFunction,
    kLink,
    kString,
    kAttribute,
    kStack,
  };
};
struct MappingField {
  enum : uint32_t { kLimit = 2, kFile = 4, kAttributes };
};
struct LocationField {
  enum : uint32_t { kMapping = 1, kAddress, kLine, kAttributes };
};
struct LineField {
  enum : uint32_t { kFunction = 1, kLine };
};
struct FunctionField {
  enum : uint32_t { kName = 1, kSystemName, kFile, kStartLine };
};
struct StackField {
  enum : uint32_t { kLocations = 1 };
};

}  // namespace cairn::otlp

#endif  // CAIRN_USERSPACE_FORMATS_OTLP_SCHEMA_H_
