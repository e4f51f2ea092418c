#include "userspace/capture/target/target.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <iterator>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "userspace/base/errors.h"
#include "userspace/base/file.h"
#include "userspace/base/proc_status.h"
#include "userspace/capture/target/cgroup_tree.h"

namespace cairn {
namespace {

cairn_process_name ToPattern(absl::string_view name) {
  name = name.substr(0, kLongestTaskName);
  cairn_process_name pattern{};
  std::memcpy(pattern.text, name.data(), name.size());
  std::memset(pattern.mask, 0xff, name.size() + 1);
  return pattern;
}

}  // namespace

absl::Status SetTargetFilter(const Target& target, cairn_settings& settings) {
  settings.uid = target.uid.value_or(CAIRN_ANY_USER);
  settings.launched_pid = target.launched_pid;
  settings.only_followed_pids = !target.pids.empty();
  settings.follow_descendants = target.with_children;
  settings.only_cgroup = !target.cgroup.empty();
  if (target.names.size() > CAIRN_MOST_PROCESS_NAMES) {
    return UsageError(absl::StrCat("--comm takes at most ",
                                   CAIRN_MOST_PROCESS_NAMES, " names"));
  }
  std::ranges::transform(target.names, settings.process_names, ToPattern);
  settings.process_name_count = target.names.size();

  std::string folder = target.cgroup;
  if (const std::optional<NamedCgroup>& named = target.named_cgroup) {
    folder = named->home;
    constexpr size_t kLongest = CAIRN_CGROUP_NAME_SIZE - 1;
    named->name.copy(settings.cgroup_name, kLongest);
    settings.cgroup_name_size =
        std::min(named->name.size() + !named->is_template(), kLongest);
  }
  // A cgroup's ID is its folder's inode number.
  struct stat cgroup{};
  if (!folder.empty() && stat(folder.c_str(), &cgroup) != 0) {
    return ErrnoError("cannot open the cgroup " + folder);
  }
  settings.cgroup_id = cgroup.st_ino;
  return absl::OkStatus();
}

std::vector<uint32_t> PresentPids(const Target& target) {
  if (!target.cgroup.empty()) return PidsInCgroup(target.cgroup);
  std::vector<uint32_t> pids = target.pids;
  const auto add = [&](const std::vector<uint32_t>& more) {
    pids.insert(pids.end(), more.begin(), more.end());
  };
  if (target.with_children) add(DescendantsOf(target.pids));
  if (target.named_cgroup) {
    for (const auto& folder : target.named_cgroup->Folders()) {
      add(PidsInCgroup(folder));
    }
  } else if (target.pids.empty()) {
    pids = NumberedEntries("/proc");
  }
  if (target.names.empty()) return pids;
  std::erase_if(pids, [&](uint32_t pid) {
    const std::string name = ReadTaskName(pid);
    return std::ranges::none_of(target.names, [&](const std::string& wanted) {
      return name == wanted.substr(0, kLongestTaskName);
    });
  });
  return pids;
}

std::vector<uint32_t> DescendantsOf(const std::vector<uint32_t>& pids) {
  constexpr size_t kParent = 4;
  const uint32_t own_pid = getpid();
  absl::flat_hash_map<uint32_t, std::vector<uint32_t>> children;
  for (const uint32_t pid : NumberedEntries("/proc")) {
    if (pid == own_pid || std::ranges::count(pids, pid) > 0) continue;
    const std::vector<uint64_t> fields =
        ReadStatFields(absl::StrCat("/proc/", pid, "/stat"));
    if (fields.size() > kParent) children[fields[kParent]].push_back(pid);
  }
  std::vector<uint32_t> family = pids;
  for (size_t i = 0; i < family.size(); ++i) {
    if (const auto found = children.extract(family[i])) {
      std::ranges::copy(found.mapped(), std::back_inserter(family));
    }
  }
  family.erase(family.begin(), family.begin() + pids.size());
  return family;
}

std::string ReadTaskName(uint32_t tid) {
  const std::string line =
      ReadFile(absl::StrCat("/proc/", tid, "/comm")).value_or("");
  // For a kernel thread, /proc may give more than the task itself holds.
  return std::string(absl::StripSuffix(line, "\n").substr(0, kLongestTaskName));
}

}  // namespace cairn
