#ifndef CAIRN_USERSPACE_FORMATS_PERF_SCRIPT_EVENTS_H_
#define CAIRN_USERSPACE_FORMATS_PERF_SCRIPT_EVENTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "userspace/formats/raw/reader.h"
#include "userspace/profile/profile.h"
#include "userspace/profile/sample_total.h"

namespace cairn::perf_script {

// Adds samples to a profile by their event. At most one event makes the
// profile's CPU samples: the only one, or else the only clock, or else the only
// count of cycles. Each other one becomes an imported type. The text lists no
// events, so the first samples wait here until enough have been seen to choose,
// and nothing depends on which came first.
class Events {
 public:
  Events(Profile& profile, const SampleHook& hook)
      : profile_(profile), hook_(hook) {}

  // `sample` has its period for a weight, or 0, and perf's own time.
  absl::Status Add(absl::string_view event, Sample sample);
  absl::Status Finish();

  // Whether the text so far has had the field for events.
  bool are_named() const {
    return !events_.empty() && !events_[0].spelled.empty();
  }

 private:
  struct Event {
    std::string spelled;  // With modifiers.
    bool has_period = false;
    size_t waiting = 0;  // Samples.
    std::optional<SampleKind> kind;
  };
  struct Waiting {
    size_t event;
    Sample sample;
  };

  // Without modifiers, unless they alone tell it from another.
  std::string NameOf(const Event& event) const;
  Event* ChooseCpuEvent();
  absl::Status ChooseAndStore();
  absl::Status Store(Event& event, Sample sample);

  Profile& profile_;
  const SampleHook& hook_;
  std::vector<Event> events_;
  std::vector<Waiting> waiting_;
  bool has_chosen_ = false;
  int64_t first_time_ = INT64_MAX;
  uint64_t last_period_ = 0;  // Of a CPU sample.
  SampleTotal total_;
};

}  // namespace cairn::perf_script

#endif  // CAIRN_USERSPACE_FORMATS_PERF_SCRIPT_EVENTS_H_
