#ifndef CAIRN_USERSPACE_PROFILE_MERGE_MERGE_TYPES_H_
#define CAIRN_USERSPACE_PROFILE_MERGE_MERGE_TYPES_H_

#include <array>
#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "userspace/profile/profile.h"

namespace cairn {

// Merges the imported types of several profiles, in any order. A type with a
// metric of its own adds to those of its name. Types that went into one of
// cairn's metrics keep their names only if all inputs of that metric agree on
// them. Each input numbers its imported metrics in its own way, so this also
// says how samples must be renumbered.
class TypeMerger {
 public:
  // By a sample's kind: its new one.
  using NewKinds = std::array<SampleKind, UINT8_MAX + 1>;

  // For the samples of `profile`. It fails if the types become too many.
  absl::StatusOr<NewKinds> Add(const Profile& profile);
  // Gives `sum` the types, numbered as no order of the inputs decides.
  void Finish(Profile& sum) &&;

 private:
  void KeepCommonHeader(const ImportedTypes& other);
  absl::StatusOr<Metric> AddType(const SampleType& type);

  ImportedTypes sum_;
  bool is_empty_ = true;
  // By cairn's metric: whether an input had it under no imported name, or two
  // inputs under different ones.
  std::array<bool, std::size(kMetricRows)> is_nameless_{};
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_MERGE_MERGE_TYPES_H_
