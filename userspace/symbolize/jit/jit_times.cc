#include "userspace/symbolize/jit/jit_times.h"

#include <algorithm>
#include <vector>

#include "userspace/symbolize/code_names.h"

namespace cairn {
namespace {

FrameId VariantOfFrame(Profile& profile, FrameId id, const std::string& name) {
  if (name.empty()) return id;
  Frame frame = profile.frames[id];
  frame.variant = profile.InternString(name);
  frame.names = {};
  const FrameId variant = profile.frames.Intern(std::move(frame));
  Improve(profile, variant, CodeNames::Plain(name));
  return variant;
}

}  // namespace

ReusedJitAddresses::Key ReusedJitAddresses::KeyOf(const Module& module,
                                                  FileOffset address) {
  return {std::string(std::get<absl::string_view>(module.key())), address};
}

void ReusedJitAddresses::Add(const Module& module, FileOffset address,
                             JitHistory history) {
  histories_[KeyOf(module, address)] = std::move(history);
}

Profile ReusedJitAddresses::SplitByTime(const Profile& profile,
                                        int64_t start_monotonic_ns) const {
  std::vector<const JitHistory*> history_of_frame;
  for (const Frame& frame : profile.frames) {
    const Module& module = profile.modules[frame.module];
    const auto found =
        module.kind == ModuleKind::kJit
            ? histories_.find(KeyOf(module, frame.lookup_offset()))
            : histories_.end();
    history_of_frame.push_back(found == histories_.end() ? nullptr
                                                         : &found->second);
  }
  std::vector<bool> is_affected(profile.stacks.size());
  for (uint32_t i = 1; i < profile.stacks.size(); ++i) {
    const Stack& stack = profile.stacks[StackId(i)];
    is_affected[i] = is_affected[stack.parent.value()] ||
                     history_of_frame[stack.frame.value()] != nullptr;
  }

  Profile split = profile;
  split.samples = {};
  const auto as_named_at = [&](int64_t time_ns, StackId stack) {
    if (!is_affected[stack.value()]) return stack;
    const int64_t time = start_monotonic_ns + time_ns;
    std::vector<FrameId> frames = profile.FramesOf(stack);
    std::ranges::reverse(frames);
    StackId named;
    for (FrameId frame : frames) {
      if (const JitHistory* history = history_of_frame[frame.value()]) {
        frame = VariantOfFrame(
            split, frame, JoinAlternatives(history->NamesBetween(time, time)));
      }
      named = split.stacks.Intern({named, frame});
    }
    return named;
  };
  for (Sample sample : profile.samples) {
    if (sample.time_ns != kNoTime) {
      sample.stack = as_named_at(sample.time_ns, sample.stack);
      // The waker ran as the blocked time ended, and the runnable time began.
      const bool is_blocked = sample.kind == SampleKind::kBlocked;
      sample.waker_stack =
          as_named_at(sample.time_ns + (is_blocked ? sample.weight : 0),
                      sample.waker_stack);
    }
    split.AddSample(sample);
  }
  return split;
}

}  // namespace cairn
