#include "userspace/profile/merge/merge_info.h"

#include <algorithm>
#include <limits>
#include <map>
#include <string>
#include <tuple>

#include "absl/strings/str_cat.h"

namespace cairn {
namespace {

using TextPairs = std::map<std::string, std::string>;

template <typename Int>
Int LeastKnown(Int a, Int b) {
  return a == 0 || b == 0 ? std::max(a, b) : std::min(a, b);
}

template <typename Int>
void AddSaturating(Int& sum, Int more) {
  sum += std::min(more, std::numeric_limits<Int>::max() - sum);
}

void KeepCommon(TextPairs& pairs, const TextPairs& others) {
  std::erase_if(pairs, [&](const auto& pair) {
    const auto other = others.find(pair.first);
    return other == others.end() || other->second != pair.second;
  });
}

bool EventMatters(const Profile& profile) {
  return profile.info.event != kUnknownEvent &&
         std::ranges::any_of(profile.samples, [](const Sample& sample) {
           return sample.kind == SampleKind::kCpu;
         });
}

// Whether a CPU sample has 0 for its count, or for its weight.
bool CpuSamplesLack(uint64_t Sample::* number, const Profile& profile) {
  return std::ranges::any_of(profile.samples, [&](const Sample& sample) {
    return sample.kind == SampleKind::kCpu && sample.*number == 0;
  });
}

// All clocks measure the same thing.
bool EventsAgree(const ProfileInfo& a, const ProfileInfo& b) {
  return a.event_unit == b.event_unit &&
         (a.event == b.event || a.event_is_time());
}

}  // namespace

bool SampleAlike(const Profile& a, const Profile& b) {
  for (const auto& [one, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    if (CpuSamplesLack(&Sample::count, *one) &&
        CpuSamplesLack(&Sample::weight, *other)) {
      return false;
    }
  }
  return !EventMatters(a) || !EventMatters(b) || EventsAgree(a.info, b.info);
}

absl::Status InfoMerger::Add(const Profile& profile) {
  const ProfileInfo& info = profile.info;
  const bool matters = EventMatters(profile);
  const bool lacks_counts = CpuSamplesLack(&Sample::count, profile);
  const bool lacks_weights = CpuSamplesLack(&Sample::weight, profile);
  if ((lacks_counts && lacks_weights_) || (lacks_weights && lacks_counts_)) {
    return absl::FailedPreconditionError(
        lacks_counts ? "it has CPU time and no counts, which cannot be added "
                       "to counts at an unknown rate in the profiles before it"
                     : "it has counts at an unknown rate, which cannot be "
                       "added to CPU time in the profiles before it");
  }
  if (!sum_) {
    sum_ = info;
    lacks_counts_ = lacks_counts;
    lacks_weights_ = lacks_weights;
    event_matters_ = matters;
    return absl::OkStatus();
  }
  ProfileInfo& sum = *sum_;
  if (matters && event_matters_ && !EventsAgree(sum, info)) {
    return absl::FailedPreconditionError(
        absl::StrCat("it samples ", info.event, ", which cannot be added to ",
                     sum.event, " in the profiles before it"));
  }
  if (matters == event_matters_) {
    sum.period = LeastKnown(sum.period, info.period);
  } else if (matters) {
    sum.period = info.period;
  }
  if (std::tuple(!matters, info.event, info.event_unit) <
      std::tuple(!event_matters_, sum.event, sum.event_unit)) {
    sum.event = info.event;
    sum.event_unit = info.event_unit;
  }
  event_matters_ |= matters;
  lacks_counts_ |= lacks_counts;
  lacks_weights_ |= lacks_weights;

  sum.start_unix_ns = LeastKnown(sum.start_unix_ns, info.start_unix_ns);
  AddSaturating(sum.duration_ns, info.duration_ns);
  KeepCommon(sum.properties, info.properties);
  KeepCommon(sum.labels, info.labels);
  for (const auto& [cause, n] : info.lost) AddSaturating(sum.lost[cause], n);
  for (const auto& [name, n] : info.counters) {
    AddSaturating(sum.counters[name], n);
  }
  return absl::OkStatus();
}

}  // namespace cairn
