#include "userspace/aggregate/runtime_frames.h"

#include <string>
#include <vector>

#include "userspace/profile/frame_variant.h"

namespace cairn {
namespace {

// Its names are all there is to it, so it is the same frame on every host.
FrameId InternFrame(const RuntimeFrame& frame, Profile& profile) {
  const StringId file = profile.InternString(frame.file);
  const FunctionId function =
      profile.functions.Intern({.name = profile.InternString(frame.function),
                                .file = file,
                                .declaration_line = frame.declaration_line});
  const FrameNames names{.lines = {{function, file, frame.line}}};
  return profile.frames.Intern(
      {.module = profile.modules.Intern({.kind = ModuleKind::kNamesOnly,
                                         .path = std::string(frame.runtime)}),
       .variant = profile.InternString(SpellLines(profile, names)),
       .names = names});
}

}  // namespace

StackId AddRuntimeFrames(StackId native, absl::Span<const RuntimeFrame> frames,
                         Profile& profile) {
  const std::vector<FrameId> natives = profile.FramesOf(native);
  StackId stack;
  auto next = frames.rbegin();
  for (size_t i = natives.size();; --i) {
    for (; next != frames.rend() && next->native_frame >= i; ++next) {
      stack = profile.stacks.Intern({stack, InternFrame(*next, profile)});
    }
    if (i == 0) return stack;
    stack = profile.stacks.Intern({stack, natives[i - 1]});
  }
}

}  // namespace cairn
