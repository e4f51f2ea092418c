#ifndef CAIRN_USERSPACE_PROFILE_MERGE_ROW_COPIER_H_
#define CAIRN_USERSPACE_PROFILE_MERGE_ROW_COPIER_H_

#include <optional>
#include <vector>

#include "userspace/profile/profile.h"

namespace cairn {

// Gives rows of one profile their ids in another, adding them when first asked.
class RowCopier {
 public:
  RowCopier(const Profile& from, Profile& to);

  // `likely` is of the other profile. A right guess saves a lookup by hash.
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
