#ifndef CAIRN_USERSPACE_CAPTURE_TARGET_NAMED_CGROUP_H_
#define CAIRN_USERSPACE_CAPTURE_TARGET_NAMED_CGROUP_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace cairn {

// A systemd unit's cgroup, or a container's. A restart removes that cgroup and
// makes another, so it is known by its name and not by its ID.
//
// Names recur: the system and each user may have a dbus.service. The *home*
// tells them apart. It is the nearest cgroup above that is not a slice, such as
// the root, user@1000.service or /docker. bpf/target_names.h has the same rule.
struct NamedCgroup {
  // A template, such as "getty@", stands for all of its instances.
  bool is_template() const { return name.ends_with('@'); }
  // The folders that it stands for now.
  std::vector<std::filesystem::path> Folders() const;

  std::filesystem::path home;
  std::string name;

  bool operator==(const NamedCgroup&) const = default;
};

// Where the two below look. Tests name folders of their own.
struct CgroupPlaces {
  static absl::StatusOr<CgroupPlaces> OfThisHost();

  std::filesystem::path cgroups;
  std::filesystem::path root = "/";  // Has systemd's and containerd's files.
};

// `unit` is such as "nginx", "nginx.service", "user.slice" or "getty@". A unit
// of the system need only be installed; any other must be running.
absl::StatusOr<NamedCgroup> FindUnit(const std::string& unit,
                                     const CgroupPlaces& places);

// The one running container whose ID begins so.
absl::StatusOr<NamedCgroup> FindContainer(const std::string& id_prefix,
                                          const CgroupPlaces& places);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_CAPTURE_TARGET_NAMED_CGROUP_H_
