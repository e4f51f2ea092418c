#include "userspace/profile/imported_types.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "userspace/base/text.h"

namespace cairn {

uint64_t NanosPerUnit(absl::string_view unit) {
  constexpr std::tuple<const char*, const char*, uint64_t> kUnits[] = {
      {"nanosecond", "ns", 1},
      {"microsecond", "us", 1'000},
      {"millisecond", "ms", 1'000'000},
      {"second", "s", 1'000'000'000}};
  for (const auto& [word, symbol, nanoseconds] : kUnits) {
    if (unit == symbol ||
        absl::EqualsIgnoreCase(absl::StripSuffix(unit, "s"), word)) {
      return nanoseconds;
    }
  }
  return 0;
}

std::string SampleType::MetricName() const {
  return ToPrintable(name) + (part == Part::kNegativeWeight ? ":negative" : "");
}

uint64_t SampleType::Scale() const {
  return std::max<uint64_t>(1, NanosPerUnit(unit));
}

bool SampleType::SharesColumnWith(const SampleType& other) const {
  return name == other.name &&
         (unit == other.unit ||
          (NanosPerUnit(unit) != 0 && NanosPerUnit(other.unit) != 0));
}

void SampleType::RefineUnit(const SampleType& other) {
  if (std::pair(other.Scale(), other.unit) < std::pair(Scale(), unit)) {
    unit = other.unit;
  }
}

SampleKind ImportedTypes::AddWithOwnMetric(SampleType type) {
  int number = kFirstImported;
  while (Find(static_cast<Metric>(number)) != nullptr) ++number;
  type.metric = static_cast<Metric>(number);
  types.push_back(std::move(type));
  return static_cast<SampleKind>(number);
}

const SampleType* ImportedTypes::Find(Metric metric) const {
  const auto found = std::ranges::find(types.rbegin(), types.rend(), metric,
                                       &SampleType::metric);
  return found == types.rend() ? nullptr : &*found;
}

bool ImportedTypes::HasOwnMetric(absl::string_view name) const {
  return std::ranges::any_of(types, [&](const SampleType& type) {
    return IsImported(type.metric) && type.MetricName() == name;
  });
}

}  // namespace cairn
