#include "userspace/profile/frame_variant.h"

#include "absl/strings/str_cat.h"

namespace cairn {

std::string SpellLines(const Profile& profile, const FrameNames& names) {
  std::string text;
  for (const SourceLine& line : names.lines) {
    const Function& function = profile.functions[line.function];
    absl::StrAppend(&text, profile.text(function.name), "\n",
                    profile.text(function.linkage_name), "\n",
                    profile.text(function.file), ":", function.declaration_line,
                    "\n", profile.text(line.file), ":", line.line, ".",
                    line.discriminator, "\n");
  }
  return text;
}

}  // namespace cairn
