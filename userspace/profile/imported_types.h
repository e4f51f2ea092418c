#ifndef CAIRN_USERSPACE_PROFILE_IMPORTED_TYPES_H_
#define CAIRN_USERSPACE_PROFILE_IMPORTED_TYPES_H_

// A "sample type" is a named column of values in another tool's file, such as
// pprof's delay/nanoseconds or one of perf's events. A profile remembers the
// types that it was read from, and where their values went: into one of cairn's
// own metrics if they mean the same, and otherwise into a metric of their own.

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "userspace/profile/sample_kind.h"

namespace cairn {

// 0 if `unit` is not one of time.
uint64_t NanosPerUnit(absl::string_view unit);

struct SampleType {
  // Which number of the metric's samples is the value. Raw profiles store
  // these.
  enum class Part : uint8_t {
    kWeight = 0,
    kCount = 1,
    // The weight, with a minus sign. Samples have no sign, so a column with
    // negative values is two types with one name.
    kNegativeWeight = 2,
  };

  // As --metric spells it.
  std::string MetricName() const;
  // What a value was multiplied by, since times are stored in nanoseconds.
  uint64_t Scale() const;
  // Whether the two are one column in a file: they have one name, and units
  // that can be added up.
  bool SharesColumnWith(const SampleType& other) const;
  // Takes `other`'s unit if that is the finer one.
  void RefineUnit(const SampleType& other);

  std::string name;
  std::string unit;
  Metric metric = Metric::kCpu;
  Part part = Part::kWeight;
  uint32_t place = 0;  // Among the file's columns.

  bool operator==(const SampleType&) const = default;
};

struct ImportedTypes {
  // Adds `type` under the next free imported metric. There must be one.
  SampleKind AddWithOwnMetric(SampleType type);
  // The last type whose values are in `metric`, or null.
  const SampleType* Find(Metric metric) const;
  // Whether an imported metric has this name.
  bool HasOwnMetric(absl::string_view name) const;

  std::vector<SampleType> types;
  std::string default_name;
  // As a pprof file gave them, even if they make no sense: pprof merges only
  // files that agree in these.
  std::string period_name;
  std::string period_unit;
  uint64_t period = 0;

  bool operator==(const ImportedTypes&) const = default;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_IMPORTED_TYPES_H_
