#ifndef CAIRN_USERSPACE_AGENT_METRICS_H_
#define CAIRN_USERSPACE_AGENT_METRICS_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "absl/strings/string_view.h"

namespace cairn {

// The comments name the label that tells a figure's series apart.
enum class Figure {
  kSamples,
  kLostSamples,  // cause
  kStackWalks,   // stop_reason
  kCompleteShare,
  kProfiles,
  kDroppedProfiles,  // cause
  kStoredBytes,
  kPushRequests,      // result
  kUnpushedProfiles,  // cause
  kWaitingProfiles,
  kOtlpRequests,         // result
  kOtlpDroppedProfiles,  // cause
  kOtlpWaitingProfiles,
  kScrapes,  // result
  kMemoryLimit,
  kReducedFrames,  // without
  kEarlyProfiles,
  kCpuSeconds,
  kResidentBytes,
  kOpenDescriptors,
  kStartTime,
};

// The counters and gauges that the agent keeps about itself, and serves at
// /metrics. A Figure is one metric, with a value for each of its labels. Any
// thread may update them. Those of the process, such as its memory, are
// measured when the page is rendered. Thread-safe.
class Metrics {
 public:
  Metrics();

  void Add(Figure figure, absl::string_view label = "", double amount = 1);
  void Set(Figure figure, double value);
  double Get(Figure figure, absl::string_view label = "") const;
  // Over all of its series.
  double Total(Figure figure) const;

  // In Prometheus's text format.
  std::string Render();

 private:
  void MeasureNow();

  mutable std::mutex mutex_;
  std::map<Figure, std::map<std::string, double>> values_;
};

// Of this process, or 0 if /proc does not say.
uint64_t ResidentBytes();

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_METRICS_H_
