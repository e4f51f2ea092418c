#include "userspace/formats/perf_script/events.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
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

bool IsClock(absl::string_view event) {
  event = WithoutModifiers(event);
  return event == "cpu-clock" || event == "task-clock";
}

bool IsCycles(absl::string_view event) {
  event = WithoutModifiers(event);
  if (absl::ConsumeSuffix(&event, "/"))
    event.remove_prefix(event.find('/') + 1);
  return event == "cycles" || event == "cpu-cycles";
}

}  // namespace

absl::Status Events::Add(absl::string_view event, Sample sample) {
  auto known = std::ranges::find(events_, event, &Event::spelled);
  if (known == events_.end()) {
    if (events_.size() == kMaxSampleTypes) {
      return absl::OutOfRangeError(absl::StrCat(
          "there are more than the limit of ", kMaxSampleTypes, " events"));
    }
    known = events_.insert(
        known, {std::string(event), !event.empty() && sample.weight != 0});
  }
  if (has_chosen_) return Store(*known, sample);
  if (sample.time_ns != kNoTime) {
    first_time_ = std::min(first_time_, sample.time_ns);
  }
  ++known->waiting;
  waiting_.push_back({static_cast<size_t>(known - events_.begin()), sample});
  return waiting_.size() < kSamplesToChoose ? absl::OkStatus()
                                            : ChooseAndStore();
}

std::string Events::NameOf(const Event& event) const {
  if (event.spelled.empty()) return kUnknownEvent;
  const absl::string_view bare = WithoutModifiers(event.spelled);
  const bool is_shared = std::ranges::any_of(events_, [&](const Event& other) {
    return &other != &event && WithoutModifiers(other.spelled) == bare;
  });
  return is_shared ? event.spelled : std::string(bare);
}

Events::Event* Events::ChooseCpuEvent() {
  if (events_.size() == 1) return events_.data();
  for (const auto fits : {IsClock, IsCycles}) {
    const auto found = std::ranges::find_if(events_, fits, &Event::spelled);
    if (found == events_.end()) continue;
    const bool is_alone =
        std::ranges::count_if(events_, fits, &Event::spelled) == 1;
    return is_alone ? &*found : nullptr;
  }
  return nullptr;
}

absl::Status Events::ChooseAndStore() {
  has_chosen_ = true;
  ProfileInfo& info = profile_.info;
  info.event = kUnknownEvent;
  info.event_unit = "count";
  if (Event* cpu = ChooseCpuEvent()) {
    cpu->kind = SampleKind::kCpu;
    info.event = NameOf(*cpu);
    if (IsClock(cpu->spelled)) info.event_unit = "nanoseconds";
  } else if (!events_.empty()) {
    info.imported.default_name =
        NameOf(*std::ranges::max_element(events_, {}, [](const Event& event) {
          return std::tie(event.waiting, event.spelled);
        }));
  }
  for (const auto& [event, sample] : std::exchange(waiting_, {})) {
    RETURN_IF_ERROR(Store(events_[event], sample));
  }
  return absl::OkStatus();
}

absl::Status Events::Store(Event& event, Sample sample) {
  ProfileInfo& info = profile_.info;
  if (!event.kind) {
    const char* unit = IsClock(event.spelled) ? "nanoseconds" : "count";
    SampleType type{NameOf(event), event.has_period ? unit : "samples"};
    // An event that comes late may be spelled as an earlier one was named.
    while (std::ranges::count(info.imported.types, type.name,
                              &SampleType::name) > 0) {
      type.name += "_";
    }
    event.kind = info.imported.AddWithOwnMetric(std::move(type));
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
