#include "userspace/query/frames/frame_choice.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/profile/frame_variant.h"
#include "userspace/profile/language_frames.h"
#include "userspace/query/frames/stack_mixer.h"
#include "userspace/runtimes/runtime.h"

namespace cairn {
namespace {

// Does the work of ChooseFrames. It adds the stacks that are shown to the
// profile's tables, and remembers the outcome for each recorded one.
class FrameChooser {
 public:
  FrameChooser(FrameChoice choice, bool drop_inlined, Profile& profile)
      : choice_(choice), profile_(profile), mixer_(drop_inlined) {
    if (choice == FrameChoice::kMixed) mixer_.Learn(profile);
  }

  Sample Rewrite(Sample sample) {
    std::tie(sample.stack, sample.stop_reason) = OutcomeOf(sample);
    if (sample.waker_stack != StackId()) {
      std::tie(sample.waker_stack, sample.waker_stop_reason) =
          OutcomeOf({.stack = sample.waker_stack,
                     .stop_reason = sample.waker_stop_reason});
    }
    return sample;
  }

 private:
  std::pair<StackId, StopReason> OutcomeOf(const Sample& sample) {
    const auto [known, is_new] = outcomes_.try_emplace(std::tuple(
        sample.stack, sample.stop_reason, sample.kind == SampleKind::kCall));
    if (is_new) {
      const ShownStack shown = Show(sample);
      known->second = {Intern(shown.frames), shown.stop_reason};
    }
    return known->second;
  }

  ShownStack Show(const Sample& sample) {
    if (choice_ == FrameChoice::kMixed) return mixer_.Mix(profile_, sample);
    if (choice_ == FrameChoice::kLanguage) return LanguageStack(sample);
    return {FramesOfKind(sample.stack, /*language=*/false), sample.stop_reason};
  }

  std::vector<ShownFrame> FramesOfKind(StackId stack, bool language) const {
    std::vector<ShownFrame> frames;
    for (const FrameId frame : profile_.FramesOf(stack)) {
      if (IsLanguageFrame(profile_, frame) == language)
        frames.push_back({frame});
    }
    std::ranges::reverse(frames);
    return frames;
  }

  ShownStack LanguageStack(const Sample& sample) {
    ShownStack shown{FramesOfKind(sample.stack, /*language=*/true),
                     CAIRN_STOP_COMPLETE};
    if (shown.frames.empty()) {
      shown.frames.push_back({InternStandIn(profile_, "[native]")});
    } else if (IsOnNativeStack(shown.frames[0].id)) {
      shown.stop_reason = sample.stop_reason;
    }
    if (sample.kind == SampleKind::kCall && sample.stack != StackId()) {
      const FrameId traced = profile_.stacks[sample.stack].frame;
      if (!IsLanguageFrame(profile_, traced)) shown.frames.push_back({traced});
    }
    shown.MoveCutToStopReason(profile_);
    return shown;
  }

  // Otherwise, how the native walk ended says nothing of a language's frames.
  bool IsOnNativeStack(FrameId frame) const {
    const Runtime* runtime =
        RuntimeOfModule(profile_.modules[profile_.frames[frame].module].path);
    return runtime != nullptr && runtime->is_on_native_stack();
  }

  // A copy, since stacks without language frames still show all of the frame.
  FrameId WithLines(FrameId id, const SourceLines& lines) {
    const auto [known, is_new] = copies_.try_emplace(id);
    if (!is_new) return known->second;
    Frame copy = profile_.frames[id];
    copy.names.lines = lines;
    copy.variant = profile_.InternString(SpellLines(profile_, copy.names));
    return known->second = profile_.frames.Intern(std::move(copy));
  }

  StackId Intern(const std::vector<ShownFrame>& frames) {
    StackId stack;
    for (const auto& [id, lines] : frames) {
      stack = profile_.stacks.Intern(
          {stack, lines == nullptr ? id : WithLines(id, *lines)});
    }
    return stack;
  }

  FrameChoice choice_;
  Profile& profile_;
  StackMixer mixer_;
  absl::flat_hash_map<FrameId, FrameId> copies_;
  // By recorded stack, stop reason, and whether it is that of a traced call.
  absl::flat_hash_map<std::tuple<StackId, StopReason, bool>,
                      std::pair<StackId, StopReason>>
      outcomes_;
};

}  // namespace

FrameId InternStandIn(Profile& profile, absl::string_view text) {
  const StringId name = profile.InternString(text);
  return profile.frames.Intern(
      {.module = profile.modules.Intern({.path = "[unknown]"}),
       .variant = name,
       .names = {.lines = {{profile.functions.Intern({name})}}}});
}

std::optional<FrameChoice> FrameChoiceNamed(absl::string_view name) {
  if (name == "mixed") return FrameChoice::kMixed;
  if (name == "native") return FrameChoice::kNative;
  if (name == "language") return FrameChoice::kLanguage;
  return std::nullopt;
}

void ChooseFrames(FrameChoice choice, Profile& profile, bool drop_inlined) {
  if (!HasLanguageFrames(profile)) return;
  FrameChooser chooser(choice, drop_inlined, profile);
  for (const Sample& sample : std::exchange(profile.samples, {})) {
    profile.AddSample(chooser.Rewrite(sample));
  }
}

}  // namespace cairn
