#ifndef CAIRN_USERSPACE_PROFILE_VIEWS_STATISTICS_H_
#define CAIRN_USERSPACE_PROFILE_VIEWS_STATISTICS_H_

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "userspace/profile/profile.h"

namespace cairn {

// How much a profile holds and how good it is. All counts are of samples.
struct Statistics {
  struct OfKind {
    uint64_t count = 0;
    uint64_t weight = 0;
  };
  struct OfModule {
    ModuleId id;
    uint64_t self = 0;         // Samples of `self_metric` whose leaf is here.
    uint64_t self_amount = 0;  // The same, as views weigh them.
    // Each frame counts once for every sample that has it.
    uint64_t frames = 0;
    uint64_t unnamed_frames = 0;
    uint64_t stopped_walks = 0;  // Walks that stopped short here.
  };

  const OfKind& of(SampleKind kind) const {
    return kinds[static_cast<size_t>(kind)];
  }
  // Of the samples that have a user stack and say how its walk ended.
  std::optional<double> complete_share() const;
  double unnamed_share() const;
  // Over the kinds that add to `metric`.
  uint64_t CountOf(Metric metric) const;
  // "2.00 s blocked, 1.5 ms runnable"
  std::string DescribeWaits() const;
  // The modules in which `field` is not 0, highest first.
  std::vector<OfModule> ModulesBy(uint64_t OfModule::* field) const;

  // The default one. A wait and a CPU sample cannot be added up.
  Metric self_metric = Metric::kCpu;
  uint64_t amount = 0;  // Of that metric.
  uint64_t samples = 0;
  uint64_t lost = 0;
  uint64_t woken_ns = 0;  // The blocked time whose waker is known.
  std::array<OfKind, kSampleKindCount> kinds;
  std::map<std::string, uint64_t> stop_reasons;
  uint64_t walks = 0;
  uint64_t complete_walks = 0;
  uint64_t truncated_walks = 0;
  size_t processes = 0;
  size_t threads = 0;
  std::vector<OfModule> modules;  // In the profile's order.
};

Statistics ComputeStatistics(const Profile& profile);

// Over all causes.
uint64_t CountLost(const ProfileInfo& info);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_VIEWS_STATISTICS_H_
