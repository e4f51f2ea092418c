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
  for (Sample sample : profile.samples) {
    if (is_affected[sample.stack.value()] && sample.time_ns != kNoTime) {
      const int64_t time = start_monotonic_ns + sample.time_ns;
      std::vector<FrameId> frames = profile.FramesOf(sample.stack);
      std::ranges::reverse(frames);
      sample.stack = StackId();
      for (FrameId frame : frames) {
        if (const JitHistory* history = history_of_frame[frame.value()]) {
          frame = VariantOfFrame(
              split, frame,
              JoinAlternatives(history->NamesBetween(time, time)));
        }
        sample.stack = split.stacks.Intern({sample.stack, frame});
      }
    }
    split.AddSample(sample);
  }
  return split;
}

}  // namespace cairn
