#ifndef CAIRN_USERSPACE_PROFILE_MERGE_ROW_COPIER_H_
#define CAIRN_USERSPACE_PROFILE_MERGE_ROW_COPIER_H_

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
  StringId Copy(StringId id, StringId likely = {});
  FunctionId Copy(FunctionId id, std::optional<FunctionId> likely = {});
  FrameNames Copy(FrameNames names, const FrameNames& likely = {});
  Thread Copy(Thread thread);

 private:
  const Profile& from_;
  Profile& to_;
  std::vector<StringId> strings_;
  std::vector<FunctionId> functions_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_PROFILE_MERGE_ROW_COPIER_H_
