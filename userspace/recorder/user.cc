#include "userspace/recorder/user.h"

#include <grp.h>
#include <pwd.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <optional>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "userspace/base/file.h"
#include "userspace/base/name_services.h"

namespace cairn {
namespace {

constexpr size_t kLongestAnswer = 1 << 20;

// What getent prints, or nothing if there is none. Unlike cairn, it can load
// the host's name service modules. PATH is not searched, since we are root.
std::string AskHost(const char* database, const std::string& key) {
  const UniqueFd answer(memfd_create("getent", MFD_CLOEXEC));
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  const absl::Cleanup free = [&] {
    posix_spawn_file_actions_destroy(&streams);
  };
  if (posix_spawn_file_actions_adddup2(&streams, answer.get(), STDOUT_FILENO)) {
    return "";
  }
  // That of musl complains of a database that it does not know.
  posix_spawn_file_actions_addclose(&streams, STDERR_FILENO);
  for (const char* program : {"/usr/bin/getent", "/bin/getent",
                              "/run/current-system/sw/bin/getent"}) {
    const char* words[] = {program, "--", database, key.c_str(), nullptr};
    if (pid_t pid = 0; posix_spawn(&pid, program, &streams, nullptr,
                                   const_cast<char**>(words), environ) == 0) {
      TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0));
      break;
    }
  }
  return ReadAt(answer.get(), 0, kLongestAnswer);
}

std::optional<User> FindOnHost(const std::string& name) {
  const std::vector<std::string> fields =
      absl::StrSplit(AskHost("passwd", name), ':');
  User user;
  if (fields.size() < 7 || !absl::SimpleAtoi(fields[2], &user.uid) ||
      !absl::SimpleAtoi(fields[3], &user.gid)) {
    return std::nullopt;
  }
  user.name = fields[0];
  user.home = fields[5];
  return user;
}

std::vector<gid_t> GroupsOf(const User& user) {
  std::vector<gid_t> listed(NGROUPS_MAX);
  int count = NGROUPS_MAX;
  getgrouplist(user.name.c_str(), user.gid, listed.data(), &count);
  listed.resize(count);
  std::set<gid_t> groups(listed.begin(), listed.end());
  // Even a user from /etc/passwd may be in a directory's groups. The answer is
  // the name, which may have spaces, and then the numbers.
  const std::string answer = AskHost("initgroups", user.name);
  for (const absl::string_view word :
       absl::StrSplit(absl::StripPrefix(answer, user.name), ' ')) {
    if (gid_t group = 0; absl::SimpleAtoi(word, &group)) groups.insert(group);
  }
  return {groups.begin(), groups.end()};
}

}  // namespace

absl::StatusOr<User> FindUser(const std::string& name) {
  UseBuiltInNameServices();
  uid_t number = 0;
  const bool is_number = absl::SimpleAtoi(name, &number);
  const passwd* entry = is_number ? getpwuid(number) : getpwnam(name.c_str());
  std::optional<User> user =
      entry != nullptr
          ? User{entry->pw_name, entry->pw_dir, entry->pw_uid, entry->pw_gid}
          : FindOnHost(name);
  // A container's user need not be known to the host.
  if (!user && is_number) user = User{name, "/", number, number};
  if (!user) {
    return absl::NotFoundError("there is no user named '" + name + "'");
  }
  user->groups = GroupsOf(*user);
  return *std::move(user);
}

}  // namespace cairn
