#ifndef CAIRN_USERSPACE_CAPTURE_TARGET_CGROUP_TREE_H_
#define CAIRN_USERSPACE_CAPTURE_TARGET_CGROUP_TREE_H_

// The folders of cgroup v2.

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace cairn {

struct CgroupMounts {
  std::string root;  // Of cgroup v2, with all of the host's cgroups below it.
  std::string part;  // Of cgroup v2, with only some.
  bool has_v1 = false;
};

CgroupMounts FindCgroupMounts();

// Those right below `cgroup`, and those at any depth. Both pass over cgroups
// that are removed meanwhile.
std::vector<std::filesystem::path> ChildCgroups(
    const std::filesystem::path& cgroup);
std::vector<std::filesystem::path> CgroupsBelow(
    const std::filesystem::path& cgroup);

// The processes in a cgroup and below it that our PID namespace can see.
std::vector<uint32_t> PidsInCgroup(const std::filesystem::path& cgroup);
// Whether there is any, seen or not.
bool IsPopulated(const std::filesystem::path& cgroup);

// The 64 digits in a folder's name such as "ID", "docker-ID.scope", "crio-ID"
// or "x.slice:cri-containerd:ID". Empty if it is no container's.
absl::string_view ContainerIdIn(absl::string_view folder_name);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_TARGET_CGROUP_TREE_H_
