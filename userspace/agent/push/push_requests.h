#ifndef CAIRN_USERSPACE_AGENT_PUSH_PUSH_REQUESTS_H_
#define CAIRN_USERSPACE_AGENT_PUSH_PUSH_REQUESTS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "userspace/agent/labels.h"
#include "userspace/profile/profile.h"

namespace cairn {

// What Pyroscope takes by default.
struct PushLimits {
  size_t samples = 16'000;
  size_t depth = 1000;
  size_t text_bytes = 65'535;
  // Uncompressed. A profile may have 4 MiB, but the rate limiter never lets a
  // request of over 2 MiB through, and shares that burst with other hosts.
  size_t usual_request_bytes = 1 << 20;
  size_t most_request_bytes = 2 << 20;
};

// The samples that have one set of labels.
struct PushSeries {
  std::vector<Sample> samples;
  int64_t parts = 0;  // How many the limits made of it.
};

// Some of a series' samples, which go as one pprof profile. The server takes
// profiles of one series and one time for replicas, so each part's time is
// moved by a number of milliseconds of its own.
struct PushPart {
  const LabelSet* labels;
  absl::Span<const Sample> samples;
  int64_t delay_ms = 0;
  // Keeps delays distinct when Halve cuts this part. Its pieces may use
  // `delay_ms` plus any multiple of `spacing` times the number of parts in the
  // series, and no other part does.
  int64_t spacing = 1;
};

struct PushRequest {
  std::vector<PushPart> parts;
  std::string body;  // A push.v1.PushRequest.

  size_t CountSamples() const;
};

// One profile, encoded as requests that fit a Pyroscope server's limits.
// Samples are grouped into series, one for each set of labels. A large series
// is cut into parts, and the parts are packed into requests. The profile is
// kept, so that a request that the server finds too large can be encoded again
// in halves.
//
// The same profile always gives the same requests, and a request the same
// halves, so that pushing can go on where it stopped.
class PushRequests {
 public:
  static absl::StatusOr<std::unique_ptr<PushRequests>> Encode(
      Profile profile, const PushLimits& limits = {});
  PushRequests(const PushRequests&) = delete;
  PushRequests& operator=(const PushRequests&) = delete;
  ~PushRequests() = default;

  const std::vector<PushRequest>& all() const { return requests_; }
  // Single stacks that no request can hold.
  size_t too_large() const { return too_large_; }

  // For a server that takes less than the limits say. The request must have two
  // samples or more, and they stay in order.
  absl::StatusOr<std::array<PushRequest, 2>> Halve(const PushRequest& request);

 private:
  PushRequests(Profile profile, const PushLimits& limits);
  void SortIntoSeries();
  absl::Status AddOrSplit(const LabelSet& labels,
                          absl::Span<const Sample> samples);
  std::string PprofOf(const PushPart& part);

  Profile profile_;
  const PushLimits limits_;
  const int64_t start_unix_ns_;
  std::map<LabelSet, PushSeries> series_;  // The parts point into it.
  std::vector<PushRequest> requests_;
  size_t bytes_in_last_ = 0;  // Uncompressed.
  size_t too_large_ = 0;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_PUSH_PUSH_REQUESTS_H_
