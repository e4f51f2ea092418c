#include "userspace/query/frames/stack_mixer.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "userspace/profile/language_frames.h"
#include "userspace/runtimes/runtime.h"

namespace cairn {
namespace {

// Functions that the linker folded into one have the same code, so what is true
// of one is true of all.
bool IsDispatch(const Runtime& runtime, absl::string_view name) {
  if (!absl::ConsumeSuffix(&name, " [folded]")) return runtime.IsDispatch(name);
  const std::vector<absl::string_view> names = absl::StrSplit(name, " or ");
  return std::ranges::any_of(
      names, [&](absl::string_view one) { return runtime.IsDispatch(one); });
}

}  // namespace

void ShownStack::MoveCutToStopReason(const Profile& profile) {
  if (frames.size() < 2 ||
      !IsLanguageCut(profile, profile.frames[frames[0].id])) {
    return;
  }
  frames.erase(frames.begin());
  if (!StoppedShort(stop_reason)) stop_reason = CAIRN_STOP_DEPTH_LIMIT;
}

void StackMixer::Learn(const Profile& profile) {
  if (!HasLanguageFrames(profile)) return;
  const auto module_of = [&](StackId stack) {
    return profile.frames[profile.stacks[stack].frame].module;
  };
  for (; learned_stacks_ < profile.stacks.size(); ++learned_stacks_) {
    const StackId stack(learned_stacks_);
    const StackId runner = profile.stacks[stack].parent;
    const Module& language = profile.modules[module_of(stack)];
    if (!IsLanguageModule(language) || runner == StackId() ||
        IsLanguageModule(profile.modules[module_of(runner)])) {
      continue;
    }
    const Runtime* runtime = RuntimeOfModule(language.path);
    interpreters_[module_of(runner)] = runtime;
    // Generated code that calls a runner is the interpreter's own too.
    const StackId caller = profile.stacks[runner].parent;
    if (caller != StackId() &&
        profile.modules[module_of(caller)].kind == ModuleKind::kJit) {
      interpreters_[module_of(caller)] = runtime;
    }
  }
}

const SourceLines* StackMixer::LinesLeft(const Profile& profile, FrameId id,
                                         const Runtime& runtime) {
  const auto [known, is_new] = lines_left_.try_emplace(id);
  if (!is_new) return known->second.get();
  const auto is_dispatch = [&](const SourceLine& line) {
    return IsDispatch(runtime,
                      profile.text(profile.functions[line.function].name));
  };
  const SourceLines& lines = profile.frames[id].names.lines;
  SourceLines left;
  if (!inlined_count_as_holder_ || !is_dispatch(lines.back())) {
    std::ranges::remove_copy_if(lines, std::back_inserter(left), is_dispatch);
  }
  if (left.size() < lines.size()) {
    known->second = std::make_unique<SourceLines>(std::move(left));
  }
  return known->second.get();
}

ShownStack StackMixer::Mix(const Profile& profile, const Sample& sample) {
  std::vector<FrameId> frames = profile.FramesOf(sample.stack);
  std::ranges::reverse(frames);
  const auto is_language = [&](size_t i) {
    return i < frames.size() && IsLanguageFrame(profile, frames[i]);
  };
  size_t first_language = frames.size();
  size_t last_language = 0;
  for (size_t i = 0; i < frames.size(); ++i) {
    if (!is_language(i)) continue;
    first_language = std::min(first_language, i);
    last_language = i;
  }

  const bool hides_unnamed =
      first_language < frames.size() &&
      HasFramesForBuiltIns(
          profile.modules[profile.frames[frames[last_language]].module].path);

  ShownStack shown{.stop_reason = sample.stop_reason};
  for (size_t i = 0; i < frames.size(); ++i) {
    const FrameId id = frames[i];
    const Frame& frame = profile.frames[id];
    const auto interpreter = interpreters_.find(frame.module);
    const bool is_traced =
        sample.kind == SampleKind::kCall && i + 1 == frames.size();
    // Below a named native frame, it would add its time to that.
    const bool is_below_language =
        !shown.frames.empty() &&
        IsLanguageFrame(profile, shown.frames.back().id);
    if (hides_unnamed && i > first_language &&
        (i < last_language || is_below_language) && !is_traced &&
        frame.names.lines.empty() &&
        (interpreter != interpreters_.end() ||
         profile.modules[frame.module].kind == ModuleKind::kJit)) {
      continue;
    }
    if (first_language == frames.size() || is_traced ||
        interpreter == interpreters_.end()) {
      shown.frames.push_back({id});
    } else if (is_language(i + 1)) {
      continue;  // A runner.
    } else if (frame.names.lines.empty()) {
      // In a stripped interpreter, most of the dispatch has no name.
      // Nor has the generated code that enters a virtual machine.
      const bool is_entry =
          is_language(i + 2) &&
          profile.modules[frame.module].kind == ModuleKind::kJit;
      if ((i < first_language && !is_entry) || i > last_language)
        shown.frames.push_back({id});
    } else {
      const Runtime* runtime = interpreter->second;
      const SourceLines* left =
          runtime == nullptr ? nullptr : LinesLeft(profile, id, *runtime);
      if (left == nullptr || !left->empty()) shown.frames.push_back({id, left});
    }
  }
  shown.MoveCutToStopReason(profile);
  return shown;
}

}  // namespace cairn
