#include "userspace/profile/module.h"

#include "absl/strings/escaping.h"

namespace cairn {

std::string BuildId::ToString() const {
  return kind == BuildIdKind::kGo ? bytes : absl::BytesToHexString(bytes);
}

std::optional<ElfAddress> ToElfAddress(absl::Span<const Segment> segments,
                                       FileOffset offset) {
  for (const Segment& segment : segments) {
    if (offset >= segment.offset && offset - segment.offset < segment.size) {
      return segment.address + (offset - segment.offset);
    }
  }
  return std::nullopt;
}

std::optional<FileOffset> ToFileOffset(absl::Span<const Segment> segments,
                                       ElfAddress address) {
  for (const Segment& segment : segments) {
    if (address >= segment.address &&
        address - segment.address < segment.size) {
      return segment.offset + (address - segment.address);
    }
  }
  return std::nullopt;
}

absl::string_view Module::basename() const {
  return absl::string_view(path).substr(path.rfind('/') + 1);
}

}  // namespace cairn
