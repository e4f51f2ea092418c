#ifndef CAIRN_USERSPACE_QUERY_FRAMES_FRAME_CHOICE_H_
#define CAIRN_USERSPACE_QUERY_FRAMES_FRAME_CHOICE_H_

#include <optional>

#include "absl/strings/string_view.h"
#include "userspace/profile/profile.h"

namespace cairn {

// What to show of stacks that have both native and language frames.
enum class FrameChoice {
  kMixed,     // Language frames in place of the interpreter's dispatch.
  kNative,    // The machine's stack.
  kLanguage,  // Language frames alone. A stack with none becomes "[native]".
};

// A frame that is no code, and that views show as `text`.
FrameId InternStandIn(Profile& profile, absl::string_view text);

// By the word that --frames takes.
std::optional<FrameChoice> FrameChoiceNamed(absl::string_view name);

// Gives each sample the stack that is to be shown. A traced call keeps the
// function that was called. A profile without language frames stays as it is,
// at no cost. `drop_inlined` is whether inlined functions will be left out.
//
// The result no longer says which native frame ran a language frame. So it must
// not be saved as a raw profile, or be passed here again.
void ChooseFrames(FrameChoice choice, Profile& profile,
                  bool drop_inlined = false);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_QUERY_FRAMES_FRAME_CHOICE_H_
