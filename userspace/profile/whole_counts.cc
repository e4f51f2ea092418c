#include "userspace/profile/whole_counts.h"

#include <algorithm>
#include <utility>

#include "absl/numeric/int128.h"

namespace cairn {
namespace {

uint64_t ChooseFactor(const Profile& profile) {
  // Rounding then moves a stack's share by a hundredth of a percent at most.
  constexpr double kEnoughSamples = 10'000;
  double total = 0;
  for (const Sample& sample : profile.samples) {
    if (sample.kind == SampleKind::kFraction) {
      total += static_cast<double>(sample.weight) / kWholeSample;
    } else if (sample.kind == SampleKind::kCpu) {
      // A recorded sample stands for a time, and cannot become several.
      if (sample.weight != 0) return 1;
      total += static_cast<double>(sample.count);
    }
  }
  uint64_t factor = 1;
  const auto is_whole = [&](const Sample& sample) {
    return sample.kind != SampleKind::kFraction ||
           sample.weight % (kWholeSample / factor) == 0;
  };
  while (total * static_cast<double>(factor) < kEnoughSamples &&
         !std::ranges::all_of(profile.samples, is_whole)) {
    factor *= 10;
  }
  return factor;
}

}  // namespace

bool HasFractions(const Profile& profile) {
  return std::ranges::count(profile.samples, SampleKind::kFraction,
                            &Sample::kind) > 0;
}

uint64_t MakeCountsWhole(Profile& profile) {
  const uint64_t factor = ChooseFactor(profile);
  // What is left of one fraction goes to the next, so that the total is right.
  absl::uint128 remainder = kWholeSample / 2;
  for (Sample sample : std::exchange(profile.samples, {})) {
    if (sample.kind == SampleKind::kCpu) sample.count *= factor;
    if (sample.kind == SampleKind::kFraction) {
      remainder += absl::uint128(std::exchange(sample.weight, 0)) * factor;
      sample.kind = SampleKind::kCpu;
      sample.count = static_cast<uint64_t>(remainder / kWholeSample);
      remainder %= kWholeSample;
      if (sample.count == 0) continue;
    }
    profile.AddSample(sample);
  }
  return factor;
}

}  // namespace cairn
