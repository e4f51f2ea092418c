#include "userspace/agent/push/push_requests.h"

#include <algorithm>
#include <protozero/pbf_writer.hpp>
#include <utility>

#include "userspace/agent/push/series_labels.h"
#include "userspace/agent/unnamed_frames.h"
#include "userspace/base/clock.h"
#include "userspace/base/status_macros.h"
#include "userspace/formats/gzip.h"
#include "userspace/formats/pprof/writer.h"
#include "userspace/profile/views/display_names.h"
#include "userspace/query/frames/frame_choice.h"

namespace cairn {
namespace {

// Field numbers in push.proto and types.proto.
constexpr uint32_t kRequestSeriesField = 1;
constexpr uint32_t kSeriesLabelField = 1;
constexpr uint32_t kSeriesSampleField = 2;
constexpr uint32_t kLabelNameField = 1;
constexpr uint32_t kLabelValueField = 2;
constexpr uint32_t kRawProfileField = 1;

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

absl::Status AppendToBody(const LabelSet& labels, const std::string& pprof,
                          std::string& body) {
  ASSIGN_OR_RETURN(const std::string gzipped, Gzip(pprof));
  protozero::pbf_writer request(body);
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

}  // namespace

size_t PushRequest::CountSamples() const {
  size_t count = 0;
  for (const PushPart& part : parts) count += part.samples.size();
  return count;
}

absl::StatusOr<std::unique_ptr<PushRequests>> PushRequests::Encode(
    Profile profile, const PushLimits& limits) {
  std::unique_ptr<PushRequests> requests(
      new PushRequests(std::move(profile), limits));
  for (const auto& [labels, series] : requests->series_) {
    if (series.samples.empty()) continue;
    RETURN_IF_ERROR(requests->AddOrSplit(labels, series.samples));
  }
  return requests;
}

PushRequests::PushRequests(Profile profile, const PushLimits& limits)
    : profile_(std::move(profile)),
      limits_(limits),
      start_unix_ns_(profile_.info.start_unix_ns) {
  ChooseFrames(FrameChoice::kMixed, profile_);
  SortIntoSeries();
  NameEveryFrame(profile_);
  // No string is looked up from here on.
  for (uint32_t i = 0; i < profile_.strings.size(); ++i) {
    std::string& text = profile_.strings.Mutable(StringId(i)).bytes;
    text = ValidTextWithin(text, limits_.text_bytes);
  }
}

void PushRequests::SortIntoSeries() {
  std::vector<PushSeries*> series_of_thread;
  for (const Thread& thread : profile_.threads) {
    LabelSet labels = SeriesLabels(profile_, thread);
    labels["__name__"] = "process_cpu";
    series_of_thread.push_back(&series_[labels]);
  }
  // The server makes a series of each set of sample labels, PIDs and all, so
  // samples get none.
  const ThreadId nobody = profile_.threads.Intern({});
  profile_.info.labels.clear();
  for (Sample sample : profile_.samples) {
    const ThreadId thread = std::exchange(sample.thread, nobody);
    FitDepth(profile_, limits_.depth, sample);
    series_of_thread[thread.value()]->samples.push_back(sample);
  }
}

absl::Status PushRequests::AddOrSplit(const LabelSet& labels,
                                      absl::Span<const Sample> samples) {
  PushSeries& series = series_.at(labels);
  const PushPart part = {&labels, samples, /*delay_ms=*/series.parts};
  const bool are_too_many = samples.size() > limits_.samples;
  const std::string pprof = are_too_many ? "" : PprofOf(part);
  if (are_too_many ||
      (pprof.size() > limits_.usual_request_bytes && samples.size() > 1)) {
    RETURN_IF_ERROR(AddOrSplit(labels, samples.first(samples.size() / 2)));
    return AddOrSplit(labels, samples.subspan(samples.size() / 2));
  }

  ++series.parts;
  size_t bytes = pprof.size();
  for (const auto& [name, value] : labels) bytes += name.size() + value.size();
  if (bytes > limits_.most_request_bytes) {
    ++too_large_;
    return absl::OkStatus();
  }
  if (requests_.empty() ||
      bytes_in_last_ + bytes > limits_.usual_request_bytes) {
    requests_.emplace_back();
    bytes_in_last_ = 0;
  }
  bytes_in_last_ += bytes;
  requests_.back().parts.push_back(part);
  return AppendToBody(labels, pprof, requests_.back().body);
}

std::string PushRequests::PprofOf(const PushPart& part) {
  profile_.info.start_unix_ns = start_unix_ns_ + part.delay_ms * kNanosPerMilli;
  return EncodePprof(profile_, part.samples);
}

absl::StatusOr<std::array<PushRequest, 2>> PushRequests::Halve(
    const PushRequest& request) {
  std::vector<PushPart> parts = request.parts;
  if (parts.size() == 1) {
    const PushPart whole = parts[0];
    const size_t half = whole.samples.size() / 2;
    const int64_t free_delay_ms =
        whole.delay_ms + whole.spacing * series_.at(*whole.labels).parts;
    parts = {{whole.labels, whole.samples.first(half), whole.delay_ms,
              2 * whole.spacing},
             {whole.labels, whole.samples.subspan(half), free_delay_ms,
              2 * whole.spacing}};
  }
  std::array<PushRequest, 2> halves;
  for (size_t i = 0; i < parts.size(); ++i) {
    PushRequest& half = halves[i < parts.size() / 2 ? 0 : 1];
    half.parts.push_back(parts[i]);
    RETURN_IF_ERROR(
        AppendToBody(*parts[i].labels, PprofOf(parts[i]), half.body));
  }
  return halves;
}

}  // namespace cairn
