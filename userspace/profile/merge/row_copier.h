#ifndef CAIRN_USERSPACE_PROFILE_MERGE_ROW_COPIER_H_
#define CAIRN_USERSPACE_PROFILE_MERGE_ROW_COPIER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "userspace/profile/profile.h"

namespace cairn {

// Copies strings and functions, and the rows that refer to them, from one
// profile into another, where they have other ids. Each is added when it is
// first asked for, and its new id is remembered, so that it is looked up only
// once.
class RowCopier {
 public:
  RowCopier(const Profile& from, Profile& to);

  // `likely` is a guess at the result, so its ids are those of `to`. A right
  // guess saves a lookup by hash.
  StringId Copy(StringId id, StringId likely = {}) {
    StringId& copy = strings_[id.value()];
    if (copy.value() == kNotCopied) copy = CopyNew(id, likely);
    return copy;
  }
  FunctionId Copy(FunctionId id, std::optional<FunctionId> likely = {}) {
    FunctionId& copy = functions_[id.value()];
    if (copy.value() == kNotCopied) copy = CopyNew(id, likely);
    return copy;
  }
  FrameNames Copy(FrameNames names);
  Thread Copy(Thread thread);

  // Whether a copy of `names` would equal `known`, without making one.
  bool CopyEquals(const FrameNames& names, const FrameNames& known);

 private:
  static constexpr uint32_t kNotCopied = UINT32_MAX;

  StringId CopyNew(StringId id, StringId likely);
  FunctionId CopyNew(FunctionId id, std::optional<FunctionId> likely);

  const Profile& from_;
  Profile& to_;
  std::vector<StringId> strings_;
  std::vector<FunctionId> functions_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_MERGE_ROW_COPIER_H_
