#ifndef CAIRN_USERSPACE_PROFILE_COLUMNS_H_
#define CAIRN_USERSPACE_PROFILE_COLUMNS_H_

// A profile as the named columns of values that pprof files have.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "userspace/profile/profile.h"

namespace cairn {

// It has several parts if it has negative values, or if merged files stored it
// in different ways.
struct SampleColumn {
  // In the column's unit.
  int64_t ValueOf(const Sample& sample, const ProfileInfo& info) const;

  SampleType type;  // The first part, in the finest unit of any.
  std::vector<SampleType> parts;
  uint64_t scale =
      1;  // type.Scale(), which is too slow to ask for each sample.
};

// Under cairn's own names, the metrics that `samples` have or that are
// `wanted`, unless they were imported. Then the imported types, in their file's
// order. Never empty.
std::vector<SampleColumn> ColumnsOf(const ProfileInfo& info,
                                    absl::Span<const Sample> samples,
                                    std::optional<Metric> wanted = {});
inline std::vector<SampleColumn> ColumnsOf(const Profile& profile) {
  return ColumnsOf(profile.info, profile.samples.rows());
}

// Leaves only the values of the column that is spelled NAME or NAME/UNIT, and
// returns the metric that they then make. It changes nothing if there is no
// such column.
std::optional<Metric> KeepColumn(absl::string_view spelled, Profile& profile);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_COLUMNS_H_
