#ifndef CAIRN_USERSPACE_SYMBOLIZE_KNOWN_NAMES_H_
#define CAIRN_USERSPACE_SYMBOLIZE_KNOWN_NAMES_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "userspace/profile/profile.h"
#include "userspace/symbolize/code_names.h"

namespace cairn {

// What was found for offsets in one module, even where that was nothing. Many
// offsets share a function, so each name and each function is stored once.
class KnownNames {
 public:
  void Add(FileOffset offset, const CodeNames& names);

  // Names those of `frames` that it knows, and removes them from the list.
  // False if none of them gained a name.
  bool TakeKnown(Profile& profile, std::vector<FrameId>& frames) const;

  uint64_t resident_bytes() const;

 private:
  std::unique_ptr<Profile> tables_;  // Only its strings and functions.
  absl::flat_hash_map<FileOffset, FrameNames> names_;
  uint64_t heap_bytes_ = 0;  // Of strings and lines.
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_SYMBOLIZE_KNOWN_NAMES_H_
