#ifndef CAIRN_USERSPACE_AGENT_PUSH_SPLIT_PROFILE_H_
#define CAIRN_USERSPACE_AGENT_PUSH_SPLIT_PROFILE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "userspace/agent/labels.h"
#include "userspace/agent/push/series_labels.h"
#include "userspace/profile/profile.h"

namespace cairn {

// What Pyroscope takes by default. It also serves OTLP, so these hold for both.
struct PushLimits {
  size_t samples = 16'000;
  size_t depth = 1000;
  size_t text_bytes = 65'535;
  // Uncompressed. A profile may have 4 MiB, but the rate limiter never lets one
  // of over 2 MiB through, and shares that burst with other hosts.
  size_t usual_request_bytes = 1 << 20;
  size_t most_request_bytes = 2 << 20;
};

// Some of a series' samples, which the server gets as one profile. It takes
// profiles of one series and one time for replicas, so each part's time is
// moved by a number of milliseconds of its own.
struct PushPart {
  const LabelSet* labels;
  absl::Span<const Sample> samples;
  int64_t delay_ms = 0;
  // The halves of this part may use `delay_ms` plus any multiple of this, and
  // no other part does.
  int64_t spacing_ms = 1;
  std::string pprof;

  size_t CountBytes() const;
};

// Which of a stored profile's samples need no more sending, as a bit for each.
// It goes by their order in the file, so it holds however they are split.
class SentSamples {
 public:
  explicit SentSamples(std::string bits = "") : bits_(std::move(bits)) {}

  // These take samples of a SplitProfile.
  void Add(absl::Span<const Sample> samples);
  size_t CountAmong(absl::Span<const Sample> samples) const;

  const std::string& bits() const { return bits_; }

 private:
  std::string bits_;
};

// One profile, made to fit a server's limits. Its samples are grouped into
// series, one for each set of labels, and a large series is cut into parts. The
// same profile always gives the same parts, and a part the same halves.
class SplitProfile {
 public:
  using Labeler = LabelSet (*)(const Profile&, const Thread&);

  // The profile's samples have no times.
  explicit SplitProfile(Profile profile, const PushLimits& limits = {},
                        Labeler labeler = SeriesLabels);
  // Parts point into it.
  SplitProfile(const SplitProfile&) = delete;
  SplitProfile& operator=(const SplitProfile&) = delete;
  ~SplitProfile() = default;

  const Profile& profile() const { return profile_; }
  const std::map<LabelSet, std::vector<Sample>>& series() const {
    return series_;
  }
  int64_t StartOf(const PushPart& part) const;

  // Only a part of a single sample can be larger than the limits say.
  std::vector<PushPart> PartsOf(const LabelSet& series);
  // The part must have two samples or more.
  std::array<PushPart, 2> Halve(const PushPart& part);

 private:
  void SortIntoSeries(Labeler labeler);
  void AddOrSplit(PushPart part, std::vector<PushPart>& parts);
  PushPart Encoded(PushPart part);

  Profile profile_;
  const PushLimits limits_;
  const int64_t start_unix_ns_;
  std::map<LabelSet, std::vector<Sample>> series_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_PUSH_SPLIT_PROFILE_H_
