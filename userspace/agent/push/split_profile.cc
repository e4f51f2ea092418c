#include "userspace/agent/push/split_profile.h"

#include <algorithm>

#include "userspace/agent/unnamed_frames.h"
#include "userspace/base/clock.h"
#include "userspace/formats/pprof/writer.h"
#include "userspace/profile/views/display_names.h"
#include "userspace/query/frames/frame_choice.h"

namespace cairn {
namespace {

// No server gets the samples' times, so that field holds each one's position in
// the file. It also keeps two samples apart whose stacks come out the same.
void NumberSamples(Profile& profile) {
  for (Sample sample : std::exchange(profile.samples, {})) {
    sample.time_ns = profile.samples.size();
    profile.samples.Append(sample);
  }
}

size_t PositionOf(const Sample& sample) { return sample.time_ns; }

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

}  // namespace

size_t PushPart::CountBytes() const {
  size_t bytes = pprof.size();
  for (const auto& [name, value] : *labels) bytes += name.size() + value.size();
  return bytes;
}

void SentSamples::Add(absl::Span<const Sample> samples) {
  for (const Sample& sample : samples) {
    const size_t at = PositionOf(sample);
    if (at / 8 >= bits_.size()) bits_.resize(at / 8 + 1);
    bits_[at / 8] = static_cast<char>(bits_[at / 8] | 1 << at % 8);
  }
}

size_t SentSamples::CountAmong(absl::Span<const Sample> samples) const {
  return std::ranges::count_if(samples, [&](const Sample& sample) {
    const size_t at = PositionOf(sample);
    return at / 8 < bits_.size() && (bits_[at / 8] >> at % 8 & 1) != 0;
  });
}

SplitProfile::SplitProfile(Profile profile, const PushLimits& limits,
                           Labeler labeler)
    : profile_(std::move(profile)),
      limits_(limits),
      start_unix_ns_(profile_.info.start_unix_ns) {
  NumberSamples(profile_);
  ChooseFrames(FrameChoice::kMixed, profile_);
  SortIntoSeries(labeler);
  NameEveryFrame(profile_);
  // No string is looked up from here on.
  for (uint32_t i = 0; i < profile_.strings.size(); ++i) {
    std::string& text = profile_.strings.Mutable(StringId(i)).bytes;
    text = ValidTextWithin(text, limits_.text_bytes);
  }
}

void SplitProfile::SortIntoSeries(Labeler labeler) {
  std::vector<std::vector<Sample>*> series_of_thread;
  for (const Thread& thread : profile_.threads) {
    LabelSet labels = labeler(profile_, thread);
    labels[kProfileTypeLabel] = "process_cpu";
    series_of_thread.push_back(&series_[labels]);
  }
  // The server makes a series of each set of sample labels, PIDs and all, so
  // samples get none.
  const ThreadId nobody = profile_.threads.Intern({});
  profile_.info.labels.clear();
  for (Sample sample : std::exchange(profile_.samples, {})) {
    const ThreadId thread = std::exchange(sample.thread, nobody);
    FitDepth(profile_, limits_.depth, sample);
    series_of_thread[thread.value()]->push_back(sample);
  }
  std::erase_if(series_, [](const auto& one) { return one.second.empty(); });
}

int64_t SplitProfile::StartOf(const PushPart& part) const {
  return start_unix_ns_ + part.delay_ms * kNanosPerMilli;
}

std::vector<PushPart> SplitProfile::PartsOf(const LabelSet& series) {
  const auto& [labels, samples] = *series_.find(series);
  std::vector<PushPart> parts;
  AddOrSplit({&labels, samples}, parts);
  for (PushPart& part : parts) part.spacing_ms = std::ssize(parts);
  return parts;
}

void SplitProfile::AddOrSplit(PushPart part, std::vector<PushPart>& parts) {
  const absl::Span<const Sample> samples = part.samples;
  if (samples.size() <= limits_.samples) {
    part.delay_ms = std::ssize(parts);
    part = Encoded(std::move(part));
    if (part.pprof.size() <= limits_.usual_request_bytes ||
        samples.size() == 1) {
      parts.push_back(std::move(part));
      return;
    }
  }
  AddOrSplit({part.labels, samples.first(samples.size() / 2)}, parts);
  AddOrSplit({part.labels, samples.subspan(samples.size() / 2)}, parts);
}

std::array<PushPart, 2> SplitProfile::Halve(const PushPart& part) {
  const size_t half = part.samples.size() / 2;
  return {Encoded({part.labels, part.samples.first(half), part.delay_ms,
                   2 * part.spacing_ms}),
          Encoded({part.labels, part.samples.subspan(half),
                   part.delay_ms + part.spacing_ms, 2 * part.spacing_ms})};
}

PushPart SplitProfile::Encoded(PushPart part) {
  profile_.info.start_unix_ns = StartOf(part);
  part.pprof = EncodePprof(profile_, part.samples);
  return part;
}

}  // namespace cairn
