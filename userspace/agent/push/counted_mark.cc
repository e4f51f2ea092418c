#include "userspace/agent/push/counted_mark.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/strip.h"

namespace cairn {
namespace {

// That release kept a unit's instance, and knew no container's name. The labels
// decide the order and the sizes of the series.
LabelSet FirstReleaseLabels(const Profile& profile, const Thread& thread) {
  LabelSet labels = LabelsOfThread(profile, thread);
  const std::string process = SeriesLabels(profile, thread)[kProcessLabel];
  const std::string unit = LabelOr(labels, kUnitLabel);
  const bool is_service = unit.ends_with(".service") &&
                          !unit.starts_with("user@") &&
                          !labels.contains(kContainerIdLabel);
  labels[kProcessLabel] = process;
  labels[kServiceLabel] =
      is_service ? std::string(absl::StripSuffix(unit, ".service")) : process;
  for (const auto& [name, value] : profile.info.labels) labels[name] = value;
  for (auto& [name, value] : labels) {
    value = ValidTextWithin(value, kLongestLabelValue);
  }
  return labels;
}

// It grouped parts, in order, into requests of at most `bytes`, or else of one
// part.
std::vector<std::vector<PushPart>> PackParts(std::vector<PushPart> parts,
                                             size_t bytes) {
  std::vector<std::vector<PushPart>> requests;
  size_t bytes_in_last = 0;
  for (PushPart& part : parts) {
    if (requests.empty() || bytes_in_last + part.CountBytes() > bytes) {
      requests.emplace_back();
      bytes_in_last = 0;
    }
    bytes_in_last += part.CountBytes();
    requests.back().push_back(std::move(part));
  }
  return requests;
}

}  // namespace

void AddCountedRequests(Profile profile, const PushMark& mark,
                        const PushLimits& limits, SentSamples& sent) {
  SplitProfile split(std::move(profile), limits, FirstReleaseLabels);
  std::vector<PushPart> parts;
  for (const auto& [labels, samples] : split.series()) {
    for (PushPart& part : split.PartsOf(labels)) {
      if (part.CountBytes() > limits.most_request_bytes) continue;
      parts.push_back(std::move(part));
    }
  }
  const auto requests = PackParts(std::move(parts), limits.usual_request_bytes);
  uint64_t samples_left = mark.samples;
  for (size_t i = 0; i < requests.size() && i <= mark.requests; ++i) {
    for (const PushPart& part : requests[i]) {
      absl::Span<const Sample> done = part.samples;
      if (i == mark.requests) {
        done = done.subspan(0, samples_left);
        samples_left -= done.size();
      }
      sent.Add(done);
    }
  }
}

}  // namespace cairn
