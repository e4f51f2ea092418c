#ifndef CAIRN_USERSPACE_PROFILE_LANGUAGE_FRAMES_H_
#define CAIRN_USERSPACE_PROFILE_LANGUAGE_FRAMES_H_

// A language frame is a call in a language that an interpreter runs. It has a
// function, a file and a line, and no address. Each runtime has one module for
// such frames.

#include <algorithm>

#include "absl/strings/string_view.h"
#include "userspace/profile/profile.h"

namespace cairn {

// The module of frames that a pprof or folded file gave only a name.
inline constexpr char kImportedModule[] = "[imported]";

inline bool IsLanguageModule(const Module& module) {
  return module.kind == ModuleKind::kNamesOnly &&
         module.path != kImportedModule;
}

inline bool IsLanguageFrame(const Profile& profile, FrameId frame) {
  return IsLanguageModule(profile.modules[profile.frames[frame].module]);
}

// Whether the frame above `stack` is a "runner": the native frame that was
// running the language frame at which `stack` ends.
inline bool IsBelowRunner(const Profile& profile, const Stack& stack) {
  return stack.parent != StackId() && IsLanguageFrame(profile, stack.frame) &&
         !IsLanguageFrame(profile, profile.stacks[stack.parent].frame);
}

inline bool HasLanguageFrames(const Profile& profile) {
  return std::ranges::any_of(profile.modules, IsLanguageModule);
}

// Whether `frame` stands for the language frames that --max-depth cut off. A
// sample's stop reason cannot say so, since it is that of the native walk.
inline bool IsLanguageCut(const Profile& profile, const Frame& frame) {
  if (!IsLanguageModule(profile.modules[frame.module]) ||
      frame.names.lines.empty()) {
    return false;
  }
  const Function& function = profile.functions[frame.names.lines[0].function];
  return profile.text(function.file).empty() &&
         profile.text(function.name) == "[truncated]";
}

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_LANGUAGE_FRAMES_H_
