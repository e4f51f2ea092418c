#include "userspace/symbolize/known_names.h"

#include "userspace/profile/merge/row_copier.h"

namespace cairn {

void KnownNames::Add(FileOffset offset, const CodeNames& names) {
  if (!tables_) tables_ = std::make_unique<Profile>();
  const uint32_t known_strings = tables_->strings.size();
  names_[offset] = InternNames(*tables_, names);
  heap_bytes_ += names.lines.size() * sizeof(SourceLine);
  for (uint32_t i = known_strings; i < tables_->strings.size(); ++i) {
    heap_bytes_ += tables_->text(StringId(i)).size();
  }
}

bool KnownNames::TakeKnown(Profile& profile,
                           std::vector<FrameId>& frames) const {
  if (!tables_) return false;
  RowCopier copier(*tables_, profile);
  bool improved = false;
  std::erase_if(frames, [&](FrameId frame) {
    const auto known = names_.find(profile.frames[frame].lookup_offset());
    if (known == names_.end()) return false;
    improved |= Improve(profile, frame, copier.Copy(known->second));
    return true;
  });
  return improved;
}

uint64_t KnownNames::resident_bytes() const {
  if (!tables_) return 0;
  // A table's index and spare room take about as much again as its rows.
  return sizeof(Profile) + heap_bytes_ +
         2 * (tables_->strings.size() * sizeof(String) +
              tables_->functions.size() * sizeof(Function)) +
         names_.capacity() * sizeof(decltype(names_)::value_type);
}

}  // namespace cairn
