#include "userspace/query/frames/wakers.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/profile/views/display_names.h"
#include "userspace/query/frames/frame_choice.h"

namespace cairn {
namespace {

StackId JoinedStack(Profile& profile, const Sample& wait,
                    bool with_thread_name) {
  StackId stack = wait.stack;
  const auto add = [&](FrameId frame) {
    stack = profile.stacks.Intern({stack, frame});
  };
  const auto add_name = [&](absl::string_view text) {
    if (!text.empty()) add(InternStandIn(profile, text));
  };
  const Thread& waker = profile.threads[wait.waker];
  add_name(kWokenBy);
  add_name(NameOfTask(profile, waker.process_name));
  if (with_thread_name && waker.thread_name != StringId()) {
    add_name(NameOfTask(profile, waker.thread_name));
  }
  add_name(StopMarker(wait.waker_stop_reason));
  const std::vector<FrameId> frames = profile.FramesOf(wait.waker_stack);
  std::for_each(frames.rbegin(), frames.rend(), add);
  return stack;
}

}  // namespace

void AppendWakers(Profile& profile, bool with_thread_names) {
  absl::flat_hash_map<std::tuple<StackId, ThreadId, StackId, StopReason>,
                      StackId>
      joined;
  for (Sample sample : std::exchange(profile.samples, {})) {
    if (sample.has_waker()) {
      const auto [known, is_new] = joined.try_emplace(
          std::tuple(sample.stack, sample.waker, sample.waker_stack,
                     sample.waker_stop_reason));
      if (is_new)
        known->second = JoinedStack(profile, sample, with_thread_names);
      sample.stack = known->second;
    }
    profile.AddSample(sample.WithoutWaker());
  }
}

}  // namespace cairn
