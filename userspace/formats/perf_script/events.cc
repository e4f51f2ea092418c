#include "userspace/formats/perf_script/events.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "userspace/base/status_macros.h"
#include "userspace/formats/limits.h"

namespace cairn::perf_script {
namespace {

constexpr size_t kSamplesToChoose = 1 << 14;

// "cycles" for "cycles:ppp" and for "cpu-clock/period=1000/u" "cpu-clock". A
// tracepoint, such as "sched:sched_switch", stays whole.
absl::string_view WithoutModifiers(absl::string_view event) {
  const size_t mark = event.find_last_not_of("ukhIGHpPSDWebR");
  if (mark != event.npos && event[mark] == ':') return event.substr(0, mark);
  if (mark == event.npos || event[mark] != '/') return event;
  const absl::string_view first = event.substr(0, event.find('/'));
  return absl::EndsWith(first, "-clock") ? first : event.substr(0, mark + 1);
}

bool IsClock(absl::string_view name) {
  name = WithoutModifiers(name);
  return name == "cpu-clock" || name == "task-clock";
}

}  // namespace

absl::Status Events::Add(absl::string_view event, Sample sample) {
  auto known = std::ranges::find(events_, event, &Event::spelled);
  if (known == events_.end()) {
    if (events_.size() == kMaxSampleTypes) {
      return absl::OutOfRangeError(absl::StrCat(
          "there are more than the limit of ", kMaxSampleTypes, " events"));
    }
    std::string name(event.empty() ? kUnknownEvent : WithoutModifiers(event));
    const auto is_taken = [&] {
      return std::ranges::count(events_, name, &Event::name) > 0;
    };
    if (is_taken()) name = std::string(event);
    while (is_taken()) name += "_";
    known = events_.insert(known, {std::string(event), std::move(name),
                                   !event.empty() && sample.weight != 0});
  }
  if (has_chosen_) return Store(*known, sample);
  if (sample.time_ns != kNoTime) {
    first_time_ = std::min(first_time_, sample.time_ns);
  }
  waiting_.push_back({static_cast<size_t>(known - events_.begin()), sample});
  return waiting_.size() < kSamplesToChoose ? absl::OkStatus()
                                            : ChooseAndStore();
}

absl::Status Events::ChooseAndStore() {
  has_chosen_ = true;
  ProfileInfo& info = profile_.info;
  info.event = kUnknownEvent;
  info.event_unit = "count";
  if (events_.empty()) return absl::OkStatus();
  Event& cpu = *std::ranges::max_element(events_, {}, [](const Event& event) {
    return std::pair(IsClock(event.name),
                     absl::StrContains(event.name, "cycles"));
  });
  cpu.kind = SampleKind::kCpu;
  info.event = cpu.name;
  if (IsClock(cpu.name)) info.event_unit = "nanoseconds";
  for (const auto& [event, sample] : std::exchange(waiting_, {})) {
    RETURN_IF_ERROR(Store(events_[event], sample));
  }
  return absl::OkStatus();
}

absl::Status Events::Store(Event& event, Sample sample) {
  ProfileInfo& info = profile_.info;
  if (!event.kind) {
    const char* unit = IsClock(event.name) ? "nanoseconds" : "count";
    event.kind = info.imported.AddWithOwnMetric(
        {.name = event.name,
         .unit = event.has_period ? unit : "samples",
         .place = static_cast<uint32_t>(info.imported.types.size())});
  }
  sample.kind = *event.kind;
  if (!event.has_period) sample.weight = IsImported(sample.kind) ? 1 : 0;
  if (sample.kind == SampleKind::kCpu && sample.weight != 0) {
    if (info.period == 0 || sample.weight < info.period) {
      info.period = sample.weight;
    }
    // A timer that fires late reports the ticks that it missed in its period.
    // That is one sample, as in cairn's recordings, and no second rate.
    const bool is_lone =
        sample.weight != std::exchange(last_period_, sample.weight);
    if (info.event_is_time() && is_lone && sample.weight % info.period == 0) {
      sample.weight = info.period;
    }
  }
  if (sample.time_ns != kNoTime) {
    sample.time_ns = std::max<int64_t>(0, sample.time_ns - first_time_);
    info.duration_ns = std::max(info.duration_ns, sample.time_ns + 1);
  }
  RETURN_IF_ERROR(total_.Add(sample));
  if (!hook_ || hook_(info, sample)) profile_.AddSample(sample);
  return absl::OkStatus();
}

absl::Status Events::Finish() {
  return has_chosen_ ? absl::OkStatus() : ChooseAndStore();
}

}  // namespace cairn::perf_script
