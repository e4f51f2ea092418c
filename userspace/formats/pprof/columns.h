#ifndef CAIRN_USERSPACE_FORMATS_PPROF_COLUMNS_H_
#define CAIRN_USERSPACE_FORMATS_PPROF_COLUMNS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "userspace/profile/profile.h"

namespace cairn::pprof {

struct ValueType {
  std::string type;
  std::string unit;
};

// Which of a pprof sample's values make one kind of cairn sample.
struct Columns {
  static constexpr int kNone = -1;

  SampleKind kind = SampleKind::kCpu;
  int count = kNone;
  int weight = kNone;
  uint64_t weight_scale = 1;

  // False if the weight overflows.
  bool Fill(absl::Span<const uint64_t> values, uint64_t period,
            Sample& sample) const;
};

struct SampleTypes {
  std::vector<ValueType> types;  // At least one.
  std::string default_type;
  ValueType period_type;
  uint64_t period = 0;
};

// Also sets the event and the period in `info`.
std::vector<Columns> ChooseColumns(const SampleTypes& header,
                                   ProfileInfo& info);

}  // namespace cairn::pprof

#endif  // CAIRN_USERSPACE_FORMATS_PPROF_COLUMNS_H_
