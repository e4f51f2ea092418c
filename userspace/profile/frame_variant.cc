#include "userspace/profile/frame_variant.h"

#include "absl/strings/str_cat.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace cairn {
namespace {

constexpr size_t kMostBytesSpelled = 1024;

void SpellLine(const Profile& profile, const SourceLine& line,
               std::string& text) {
  const Function& function = profile.functions[line.function];
  absl::StrAppend(&text, profile.text(function.name), "\n",
                  profile.text(function.linkage_name), "\n",
                  profile.text(function.file), ":", function.declaration_line,
                  "\n", profile.text(line.file), ":", line.line, ".",
                  line.discriminator, "\n");
}

}  // namespace

std::string SpellLines(const Profile& profile, const FrameNames& names) {
  const bool is_long = SizeOfNames(profile, names) > kMostBytesSpelled;
  std::string text;
  for (const SourceLine& line : names.lines) {
    SpellLine(profile, line, text);
    if (!is_long) continue;
    const XXH128_hash_t digest = XXH3_128bits(text.data(), text.size());
    text = absl::StrCat(absl::Hex(digest.high64), "-", absl::Hex(digest.low64));
  }
  return text;
}

size_t SizeOfNames(const Profile& profile, const FrameNames& names) {
  size_t size = 0;
  for (const SourceLine& line : names.lines) {
    const Function& function = profile.functions[line.function];
    for (const StringId id :
         {function.name, function.linkage_name, function.file, line.file}) {
      size += profile.text(id).size();
    }
  }
  return size;
}

}  // namespace cairn
