#include "userspace/agent/push_requests.h"

#include <algorithm>
#include <map>
#include <protozero/pbf_writer.hpp>
#include <utility>

#include "absl/strings/strip.h"
#include "userspace/agent/labels.h"
#include "userspace/agent/unnamed_frames.h"
#include "userspace/base/clock.h"
#include "userspace/base/status_macros.h"
#include "userspace/base/text.h"
#include "userspace/formats/gzip.h"
#include "userspace/formats/pprof/writer.h"
#include "userspace/profile/display_names.h"

namespace cairn {
namespace {

// Field numbers in push.proto and types.proto.
constexpr uint32_t kRequestSeriesField = 1;
constexpr uint32_t kSeriesLabelField = 1;
constexpr uint32_t kSeriesSampleField = 2;
constexpr uint32_t kLabelNameField = 1;
constexpr uint32_t kLabelValueField = 2;
constexpr uint32_t kRawProfileField = 1;

// The server cuts long text at any byte, and then refuses it as broken UTF-8.
std::string ValidTextWithin(absl::string_view bytes, size_t limit) {
  std::string text = ToValidUtf8(bytes);
  if (text.size() <= limit) return text;
  while ((text[limit] & 0xc0) == 0x80) --limit;
  text.resize(limit);
  return text;
}

LabelSet SeriesLabels(const Profile& profile, const Thread& thread) {
  LabelSet labels;
  for (const auto& [name, value] : thread.labels) {
    labels.emplace(profile.text(name), profile.text(value));
  }
  std::string process = NameOfTask(profile, thread.process_name);
  // Kernel workers come and go under ever new names.
  if (process.starts_with("kworker/")) process = "kworker";
  // "user@1000.service" holds all of a user's programs.
  const auto unit = labels.find(kUnitLabel);
  const bool is_service =
      unit != labels.end() && unit->second.ends_with(".service") &&
      !unit->second.starts_with("user@") && !labels.contains("container_id");
  labels[kServiceLabel] =
      is_service ? std::string(absl::StripSuffix(unit->second, ".service"))
                 : process;
  labels["process"] = process;
  labels["__name__"] = "process_cpu";
  for (const auto& [name, value] : profile.info.labels) labels[name] = value;
  for (auto& [name, value] : labels) {
    value = ValidTextWithin(value, kLongestLabelValue);
  }
  return labels;
}

// The server would keep the root and drop the leaf, where the time was spent.
void FitDepth(Profile& profile, size_t limit, Sample& sample) {
  const std::vector<FrameId> frames = profile.FramesOf(sample.stack);
  if (frames.size() + !StopMarker(sample.stop_reason).empty() <= limit) return;
  sample.stop_reason = CAIRN_STOP_DEPTH_LIMIT;
  sample.stack = StackId();
  for (size_t i = limit - 1; i-- > 0;) {
    sample.stack = profile.stacks.Intern({sample.stack, frames[i]});
  }
}

class RequestPacker {
 public:
  RequestPacker(Profile& profile, const PushLimits& limits)
      : profile_(profile), limits_(limits) {}

  absl::Status AddSeries(const LabelSet& labels,
                         absl::Span<const Sample> samples) {
    const int64_t start_unix_ns = profile_.info.start_unix_ns;
    absl::Status status = AddOrSplit(labels, samples);
    profile_.info.start_unix_ns = start_unix_ns;
    return status;
  }

  PushRequests Finish() && { return std::move(requests_); }

 private:
  absl::Status AddOrSplit(const LabelSet& labels,
                          absl::Span<const Sample> samples) {
    if (samples.size() <= limits_.samples) {
      const std::string pprof = EncodePprof(profile_, samples);
      if (pprof.size() <= limits_.usual_request_bytes || samples.size() == 1) {
        return Add(labels, pprof);
      }
    }
    RETURN_IF_ERROR(AddOrSplit(labels, samples.first(samples.size() / 2)));
    return AddOrSplit(labels, samples.subspan(samples.size() / 2));
  }

  absl::Status Add(const LabelSet& labels, const std::string& pprof) {
    // Profiles of one series and one time would be taken for replicas.
    profile_.info.start_unix_ns += kNanosPerMilli;
    size_t bytes = pprof.size();
    for (const auto& [name, value] : labels)
      bytes += name.size() + value.size();
    if (bytes > limits_.most_request_bytes) {
      ++requests_.too_large;
      return absl::OkStatus();
    }
    if (requests_.bodies.empty() ||
        bytes_in_last_ + bytes > limits_.usual_request_bytes) {
      requests_.bodies.emplace_back();
      bytes_in_last_ = 0;
    }
    bytes_in_last_ += bytes;

    ASSIGN_OR_RETURN(const std::string gzipped, Gzip(pprof));
    protozero::pbf_writer request(requests_.bodies.back());
    protozero::pbf_writer series(request, kRequestSeriesField);
    for (const auto& [name, value] : labels) {
      protozero::pbf_writer label(series, kSeriesLabelField);
      label.add_string(kLabelNameField, name);
      label.add_string(kLabelValueField, value);
    }
    protozero::pbf_writer(series, kSeriesSampleField)
        .add_bytes(kRawProfileField, gzipped);
    return absl::OkStatus();
  }

  Profile& profile_;
  const PushLimits& limits_;
  PushRequests requests_;
  size_t bytes_in_last_ = 0;
};

}  // namespace

absl::StatusOr<PushRequests> EncodePushRequests(Profile profile,
                                                const PushLimits& limits) {
  std::map<LabelSet, std::vector<Sample>> series;
  std::vector<std::vector<Sample>*> series_of_thread;
  for (const Thread& thread : profile.threads) {
    series_of_thread.push_back(&series[SeriesLabels(profile, thread)]);
  }
  // The server makes a series of each set of sample labels, PIDs and all, so
  // samples get none.
  const ThreadId nobody = profile.threads.Intern({});
  profile.info.labels.clear();
  for (Sample sample : profile.samples) {
    const ThreadId thread = std::exchange(sample.thread, nobody);
    FitDepth(profile, limits.depth, sample);
    series_of_thread[thread.value()]->push_back(sample);
  }
  NameEveryFrame(profile);
  // No string is looked up from here on.
  for (uint32_t i = 0; i < profile.strings.size(); ++i) {
    std::string& text = profile.strings.Mutable(StringId(i)).bytes;
    text = ValidTextWithin(text, limits.text_bytes);
  }

  RequestPacker packer(profile, limits);
  for (const auto& [labels, samples] : series) {
    if (!samples.empty()) RETURN_IF_ERROR(packer.AddSeries(labels, samples));
  }
  return std::move(packer).Finish();
}

}  // namespace cairn
