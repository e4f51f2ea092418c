#ifndef CAIRN_USERSPACE_AGENT_CGROUP_LABELER_H_
#define CAIRN_USERSPACE_AGENT_CGROUP_LABELER_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "userspace/agent/labels.h"
#include "userspace/base/unique_fd.h"

namespace cairn {

// Whether this process can see the cgroups of all others, which their labels
// come from. If not, the error gives the cause and the cure.
absl::Status CheckCgroupLabels();

// Turns the cgroup v2 ID that a sample carries into labels: the cgroup's path,
// and its systemd unit, container and pod. It goes by the ID, so that the
// labels are right even if the task has moved or ended since. Finding a path
// takes several system calls, so labels are cached in two generations: when
// `recent_` is full it replaces `older_`, which drops the cgroups that are no
// longer sampled. Not thread-safe.
class CgroupLabeler {
 public:
  CgroupLabeler();

  // None if the cgroup itself is gone.
  const LabelSet& LabelsOf(uint64_t cgroup_id, uint32_t tid);

 private:
  std::optional<std::string> PathById(uint64_t cgroup_id) const;
  std::optional<std::string> PathByTask(uint32_t tid);
  bool IsPathOf(const std::optional<std::string>& path,
                uint64_t cgroup_id) const;

  std::string mount_point_;
  UniqueFd mount_;
  // Where our cgroup namespace begins, below the mount. Found when needed.
  std::optional<std::string> namespace_root_;
  // By cgroup ID. An entry never goes stale, since IDs are not reused and
  // cgroups are not renamed.
  absl::flat_hash_map<uint64_t, LabelSet> recent_;
  absl::flat_hash_map<uint64_t, LabelSet> older_;
};

}  // namespace cairn

#endif  // CAIRN_USERSPACE_AGENT_CGROUP_LABELER_H_
