#ifndef CAIRN_USERSPACE_RECORDER_USER_H_
#define CAIRN_USERSPACE_RECORDER_USER_H_

#include <sys/types.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace cairn {

struct User {
  std::string name;
  std::string home;
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;  // With `gid`.
};

// By name or number. It asks the host's getent about users and groups that are
// not in /etc's files, such as those of LDAP, SSSD and systemd.
absl::StatusOr<User> FindUser(const std::string& name);

}  // namespace cairn

#endif  // CAIRN_USERSPACE_RECORDER_USER_H_
