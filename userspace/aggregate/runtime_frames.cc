#include "userspace/aggregate/runtime_frames.h"

#include <string>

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

FrameId RuntimeFrameTable::Intern(const RuntimeFrame& frame, Profile& profile) {
  if (frame.function_id == 0) return InternFrame(frame, profile);
  const auto [known, is_new] =
      by_function_and_line_.try_emplace({frame.function_id, frame.line});
  if (is_new) known->second = InternFrame(frame, profile);
  return known->second;
}

}  // namespace cairn
